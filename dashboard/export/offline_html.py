"""An HTML file with Plotly figures in it, which needs no network."""

from html import escape

from plotly.offline import get_plotlyjs

from priorpad.assets import ROOT

from ..plots.style import Figure
from ..server.channel import encode

_DRAW = """for (const source of document.querySelectorAll("script.source")) {
  const { data, layout } = JSON.parse(source.textContent);
  const config = { displayModeBar: false, responsive: true, typesetMath: false };
  Plotly.newPlot(source.previousElementSibling, data, layout, config);
}"""


def figure_html(figure: Figure) -> str:
    source = encode(figure).replace("<", "\\u003c")
    return f'<div class="figure"></div><script class="source" type="application/json">{source}</script>'


def page_html(title: str, body: str, more_head: str = "") -> str:
    style = (ROOT / "export" / "page.css").read_text(encoding="utf-8")
    head = f'<meta charset="utf-8">{more_head}<meta name="viewport" content="width=device-width">'
    return (
        f"<!doctype html>\n<html "
        f'lang="en"><head>{head}<title>{escape(title)}</title><style>{style}</style></head>\n'
        f"<body>{body}\n<script>{get_plotlyjs()}</script><script>{_DRAW}</script></body></html>\n"
    )
