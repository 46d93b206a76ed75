"""One self-contained HTML page: the finding, the figures, and how to repeat the run."""

import base64
import html
import io
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rvkit import __version__
from rvkit.results import Summary

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#999999"
STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # labels stay text, to be searched and edited
    "svg.hashsalt": "rvkit",  # the same bytes on every run
    "text.parse_math": False,  # a name with dollar signs stays a name
}
CSS = """body{font:16px/1.5 system-ui,sans-serif;color:#1a1a1a;max-width:1100px;margin:2em auto;padding:0 1em}
h1{font-size:1.5em;line-height:1.3}h2{font-size:1.05em;margin:0}ul{color:#444;padding-left:1.2em}
main{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),1fr));gap:2em}
figure{margin:0}figure.wide{grid-column:1/-1}img{width:100%;height:auto}figcaption{color:#444;font-size:.9em}
pre{white-space:pre-wrap;background:#f3f3f3;padding:.7em}li,h1,pre{overflow-wrap:anywhere}footer{margin-top:3em}"""


@dataclass(frozen=True)
class Plot:
    """One figure of a report, which is drawn only when the page is rendered."""

    name: str  # of its SVG file
    title: str
    caption: str
    draw: Callable[[Any], object]  # on matplotlib axes
    wide: bool = False
    height: float = 3.6  # inches


def render_page(
    title: str, summary: Summary, plots: Iterable[Plot], command: str, seed: int
) -> tuple[str, dict[str, str]]:
    """The page, and each figure as SVG. Figures are images, so nothing in them can act on the page."""
    finding, notes = summary.finding, summary.notes
    figures, parts = {}, []
    for plot in plots:
        figures[plot.name] = svg = _svg(plot)
        encoded = base64.b64encode(svg.encode()).decode()
        parts.append(
            f'<figure class="{"wide" * plot.wide}"><h2>{html.escape(plot.title)}</h2>'
            f'<img alt="{html.escape(plot.title)}" src="data:image/svg+xml;base64,{encoded}">'
            f"<figcaption>{html.escape(plot.caption)}</figcaption></figure>"
        )
    items = "".join(f"<li>{html.escape(note)}</li>" for note in notes if not note.startswith(" "))
    table = "\n".join(html.escape(note) for note in notes if note.startswith(" "))
    page = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,"><title>{html.escape(title)}</title><style>{CSS}</style></head><body>
<h1>{html.escape(finding)}</h1>
<ul>{items}</ul>{f"<pre>{table}</pre>" * bool(table)}
<main>{"".join(parts)}</main>
<footer><h2>To repeat this run</h2><pre>{html.escape(command)}</pre><p>Seed {seed}, rvkit {__version__}.</p></footer>
</body></html>
"""
    return page, figures


def _svg(plot: Plot) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as a letter that the font lacks
        figure = Figure((10.4 if plot.wide else 5, plot.height), layout="constrained")
        plot.draw(figure.subplots())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text.getvalue())  # XML forbids these, even in comments
