"""HTML from the templates in `assets/export/`, which escape every value that is not `Markup`."""

from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from priorpad.assets import ROOT

from ..plots.renderers.plotly_figure import encode

_FOLDER = ROOT / "export"


def _plotly_json(figure: dict[str, Any]) -> Markup:
    """Within a script element HTML's escapes do not work, but JSON's own keep `</script>` out."""
    return Markup(encode(figure).replace("<", "\\u003c"))


_templates = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["plotly_json"] = _plotly_json


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html.jinja").render(values)


def render_page(template: str, title: str, **values: Any) -> str:
    """For a template that extends `page`, and so holds all of plotly.js."""
    style = (_FOLDER / "page.css").read_text(encoding="utf-8")
    return render(template, title=title, style=style, plotly_js=get_plotlyjs(), **values)
