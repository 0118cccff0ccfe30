"""The pieces of a page. All text that they are given is escaped."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from hitweave.plots._style import Figure

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em; color: #1b1b1b }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc } h3 { margin: 1.2em 0 .3em } img { max-width: 100% }
p, li { max-width: 62em } figure { margin: 1.2em 0 } figcaption { color: #444; max-width: 62em }
nav { display: flex; flex-wrap: wrap; gap: .2em 1.2em } .columns { display: flex; flex-wrap: wrap; gap: 0 4em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em 1.6em .15em 0; text-align: left; vertical-align: top; border-bottom: 1px solid #eee }
td { overflow-wrap: break-word; max-width: 52em } h1 { overflow-wrap: anywhere }
.verdict { padding: .1em 1em; border-left: .4em solid #999; background: #f3f3f3 } .verdict strong { font-size: 1.2em }
.healthy { border-color: #2a7d3a; background: #eef7ef } .unhealthy { border-color: #c22; background: #fdf0ef }
"""


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def bullets(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""


def banner(kind: str, headline: str, body: str) -> str:
    return f'<div class="verdict {escape(kind)}"><p><strong>{escape(headline)}</strong></p>{body}</div>'


def columns(blocks: Mapping[str, str]) -> str:
    """Side by side, each under its heading. Empty ones are left out."""
    shown = "".join(f"<div><h3>{escape(heading)}</h3>{block}</div>" for heading, block in blocks.items() if block)
    return f'<div class="columns">{shown}</div>'


def table(rows: Iterable[Iterable[Any]], header: Sequence[str] = ()) -> str:
    def line(tag: str, cells: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table>{line('th', header) if header else ''}{body}</table>" if body else ""


def _data_link(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def download(name: str, csv: str, text: str) -> str:
    return f'<p><a download="{escape(name)}" href="{_data_link("text/csv", csv.encode())}">{escape(text)}</a></p>'


def picture(figure: Figure, caption: str, description: str = "") -> str:
    image = f'<img alt="{escape(description or caption)}" src="{_data_link("image/png", figure._repr_png_())}">'
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def page(title: str, sections: Mapping[str, str], footer: str) -> str:
    links = "".join(f'<a href="#s{index}">{escape(heading)}</a>' for index, heading in enumerate(sections))
    body = "".join(
        f'<h2 id="s{index}">{escape(heading)}</h2>{text}' for index, (heading, text) in enumerate(sections.items())
    )
    return (
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1><nav>{links}</nav>{body}"
        f"{paragraph(footer)}</html>\n"
    )
