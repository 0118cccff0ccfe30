"""Figures with no more digits than their statistics bear."""

import math
from collections.abc import Mapping

from hitweave._labels import QUALITY, UNITS, in_words
from hitweave._report import html
from hitweave._samples import Figure


def _decimals(value: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value and math.isfinite(value) else 0


def _error_of(figure: Figure) -> float | None:
    """The statistical error of a share or of a width, where the evaluation has kept its samples."""
    count = len(figure.samples)
    if count == 0 or not figure.value:
        return None
    if len(figure.rows) == 0:
        return figure.value / math.sqrt(count)
    return math.sqrt(figure.value * max(100 - figure.value, 0) / count) or None


def rounded(figure: Figure) -> str:
    value = figure.value or 0
    if not figure.unit:
        return f"{value:,.0f}"
    unit = "" if figure.unit == "sigma" else f" {UNITS.get(figure.unit, figure.unit)}"
    if error := _error_of(figure):
        decimals = _decimals(error, 1)
        return f"{value:,.{decimals}f} ± {error:,.{decimals}f}{unit}"
    if figure.unit == "%" and abs(value) >= 1:
        return f"{value:.{0 if value == 100 else 1}f} %"
    return f"{value:,.{_decimals(value, 1 if abs(value) < 0.1 else 2)}f}{unit}"


def table_of(figures: Mapping[str, Figure]) -> str:
    return html.table((in_words(name, QUALITY), rounded(own)) for name, own in figures.items() if own.value is not None)
