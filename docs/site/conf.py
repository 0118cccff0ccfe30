"""Sphinx's settings. Its source folder is the whole repository, so links are the same on the site as in a clone."""

import re
import subprocess
from pathlib import Path
from typing import Any

import hitweave
from docutils import nodes
from latex2mathml.converter import convert

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ["docs/site/python", "docs/site/cpp"]

project = "hitweave"
release = hitweave.__version__
html_show_copyright = False
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "breathe"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
breathe_default_project = project
breathe_projects = {project: str(ROOT / "build/doxygen/xml")}
breathe_domain_by_extension = {"h": "c", "hpp": "cpp"}
suppress_warnings = ["duplicate_declaration.cpp"]  # every header opens the same namespace
html_math_renderer = "mathml"
html_theme = "furo"
html_title = f"{project} {release}"
html_extra_path = ["index.html"]


def read_headers(_application: Any) -> None:
    subprocess.run(["doxygen", "docs/site/Doxyfile"], cwd=ROOT, check=True)


def add_menu(_application: Any, page: str, source: list[str]) -> None:
    """Each row of the README's table of pages is a part of the menu."""
    if page != root_doc:
        return
    table = source[0].split("## Documentation")[1].split("\n## ")[0]
    parts = {part: re.findall(r"\]\((\S+?)\.md\)", links) for part, links in re.findall(r"\| (.+?) \| (\[.+)", table)}
    for part, pages in (parts | {"Reference": REFERENCE}).items():
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {part}", *pages, "```\n"])


def write_formula(translator: Any, formula: nodes.Element) -> None:
    """As MathML, which a browser shows without loading a script from elsewhere."""
    translator.body.append(convert(formula.astext(), display="inline" if isinstance(formula, nodes.math) else "block"))
    raise nodes.SkipNode


def setup(application: Any) -> None:
    application.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    application.connect("builder-inited", read_headers)
    application.connect("source-read", add_menu)
