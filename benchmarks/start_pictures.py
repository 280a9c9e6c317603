"""Remake the pictures on the Start page from live results: `python -m benchmarks.start_pictures`. Needs Chromium."""

import io
import shutil

import plotly.graph_objects as go
from PIL import Image
from playwright.sync_api import sync_playwright

from pages.frame.signature_views import VIEWS
from pages.state.examples import SHOWCASE
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.readers.cohort import load_cohort

_SIZE = (480, 320)
_BARE = {"showticklabels": False, "title_text": "", "showgrid": False, "automargin": False}


def _bare(figure: go.Figure) -> go.Figure:
    """Without the words, which nobody could read at this size, on a ground that suits both themes."""
    clear, margin = "rgba(0,0,0,0)", dict.fromkeys("lrtb", 6)
    figure.update_layout(showlegend=False, paper_bgcolor=clear, plot_bgcolor=clear, margin=margin)
    figure.update_xaxes(_BARE).update_yaxes(_BARE).update_traces(showscale=False, selector={"type": "heatmap"})
    figure.layout.annotations = figure.layout.sliders = ()
    figure.data = [trace for trace in figure.data if getattr(trace, "mode", "") != "text"]
    if all(trace.yaxis != "y2" for trace in figure.data):
        figure.update_layout(yaxis_domain=[0, 1])
    figure.update_traces(line_width=5, selector=lambda trace: bool(trace.meta))
    return figure.update_layout(width=_SIZE[0] * 1.5, height=_SIZE[1] * 1.5)


def main() -> None:
    cohort = load_cohort(example=SHOWCASE)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for view in VIEWS:
            figure = load_analysis(view.analysis)(cohort, **view.settings).figures[view.figure]
            page.set_content(_bare(figure).to_html({"staticPlot": True}))
            shot = page.locator(".main-svg").first.screenshot(omit_background=True)
            view.picture.parent.mkdir(exist_ok=True)
            Image.open(io.BytesIO(shot)).convert("RGBA").resize(_SIZE).quantize(128).save(view.picture, optimize=True)


if __name__ == "__main__":
    main()
