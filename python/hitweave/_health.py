"""Whether the conditions of a run fit its data."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from hitweave._core import Error

if TYPE_CHECKING:
    from hitweave._tables import Tables


class Health(NamedTuple):
    """Whether the conditions of a run fit its data.

    `verdict` is "healthy", "unhealthy", or "unjudged" for too few hits. `figures` are shares from 0 to 1, and
    `findings` name what is wrong, with its likely causes.
    """

    verdict: str
    figures: dict[str, float]
    findings: list[str]


class HealthError(Error):
    """The run is finished, but its conditions do not fit its data. It has the `health` and the `result`."""

    def __init__(self, health: Health, result: "Tables | Callable[[], Tables]") -> None:
        super().__init__("the run is unhealthy: " + " ".join(health.findings))
        self.health = health
        self._result = result

    @property
    def result(self) -> "Tables":
        """The tables of the run. If they went to a file, that is read when they are first asked for."""
        self._result = result = self._result() if callable(self._result) else self._result
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return HealthError, (self.health, self._result)


def require_healthy(health: Health, result: "Tables | Callable[[], Tables]") -> None:
    if health.verdict == "unhealthy":
        raise HealthError(health, result)
