"""Results as HTML. The templates escape whatever a visitor or a benchmark wrote."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader

from msbench.report.diff import diff_html
from msbench.report.plots import sim_line
from msbench.scoring.diagnosis import MEANINGS

_templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
_templates.globals |= {"diff_html": diff_html, "sim_line": sim_line, "MEANINGS": MEANINGS}
_templates.filters |= {"show": format, "url": lambda file: f"gradio_api/file={quote(str(file))}"}


def view(macro: str, *arguments: Any, **named: Any) -> str:
    """One of the macros in `views.html`."""
    return str(getattr(_templates.get_template("views.html").module, macro)(*arguments, **named))
