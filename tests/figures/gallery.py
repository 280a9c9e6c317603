"""Every figure that the analyses draw, on cohorts with long and awkward names."""

import importlib
import inspect
import pkgutil
import sys
from functools import cache

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from matplotlib.backends.backend_agg import FigureCanvasAgg

import prognos_core.figures
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.figures.saving.sheet import own_settings
from prognos_core.figures.trees.predictions import curves_figure
from prognos_core.stats.survival.curves import kaplan_meier
from tests.across.several import GENE, A, B, C, with_outcome
from tests.analyses import every_run as walk

EVENT = "distant metastasis or death from disease"
VARIABLES = {
    "er": "Oestrogen receptor by immunohistochemistry (ERα)",
    "node": "Лимфоузлы: $5 <b>& \\alpha$ involved nodes",
    "t_stage": "Pathological tumour stage at first surgery",
}
LEVELS = {"er": {0: "Receptor negative, under 1% of nuclei", 1: "Receptor positive, at least 1% of nuclei"}}
STUDIES = [each.renamed(f"University hospital consortium {each.name}, validation series", EVENT) for each in (A, B, C)]


@cache
def cohort():
    return walk.example().renamed(None, EVENT, VARIABLES, LEVELS)


def _run(name, on, **settings):
    settings = {key: value() if callable(value) else value for key, value in settings.items()}
    return load_analysis(name)(on() if callable(on) else on, **{"jobs": 1} | settings)


def _one_patient():
    return walk.example("breast_norway_gse4335").take([0])


def _competing():
    outcome = A.outcome
    other = ~outcome.event & (np.arange(len(A)) % 2 == 0)
    return with_outcome(A, causes=np.where(outcome.event, 1, 2 * other))


def _model(name, **settings):
    return lambda: _run("fit", cohort, model=name, **settings).model


# Beyond the walk over every analysis, for the figures that need other settings.
RUNS = [
    ("predict", _one_patient, {"model": walk.frozen}),
    ("survival", cohort, {"by": "er"}),
    ("survival", cohort, {"by": "AURKA", "split": "best"}),
    ("pool", STUDIES, {"by": GENE}),
    ("line-up", STUDIES, {}),
    ("external-across", STUDIES[1:], {"model": lambda: _run("fit", A, model="clinical", **walk.QUICK).model}),
    ("cross-cohort", STUDIES, {"models": ["ridge"]}),
    ("cox", cohort, {"spline": ["age"]}),
    ("survival", _competing, {"by": "site"}),
    ("pool-genes", STUDIES, {}),
    ("predict", lambda: cohort().take([0]), {"model": _model("ntp", **walk.GRADE)}),
]


@cache
def builders():
    """The public functions of `prognos_core.figures` that make a figure, by their code."""
    found = {}
    for module in pkgutil.walk_packages(prognos_core.figures.__path__, "prognos_core.figures."):
        # What a narrow window shows is never saved.
        if not any(part in module.name for part in (".saving", ".narrow_")):
            for name, function in inspect.getmembers(importlib.import_module(module.name), inspect.isfunction):
                if function.__annotations__.get("return") is go.Figure and not name.startswith("_"):
                    found[function.__code__] = function.__name__
    return found


def watched(draw):
    """The figure, and the names of the builders that had a part in it."""
    codes, used, watch = builders(), set(), sys.monitoring
    tool, start = watch.PROFILER_ID, watch.events.PY_START
    watch.use_tool_id(tool, "gallery")
    watch.register_callback(tool, start, lambda code, _: used.add(codes[code]))
    for code in codes:
        watch.set_local_events(tool, code, start)
    try:
        return draw(), frozenset(used)
    finally:
        watch.free_tool_id(tool)


def faults(sheet):
    """Texts that are cut off or overlap, as Matplotlib measures what it draws."""
    with own_settings():
        figure = sheet.drawn().figure
        renderer = FigureCanvasAgg(figure).get_renderer()
        written = [text for text in figure.axes[0].texts if not text.get_path_effects()]
        boxes = [text.get_window_extent(renderer) for text in written]
    found = [
        t.get_text() for t, box in zip(written, boxes, strict=True) if figure.bbox.count_contains(box.corners()) < 4
    ]
    # A box is as high as the tallest letter and as deep as the deepest, so its rim holds no ink.
    rims = [0.15 * text.get_fontsize() * figure.dpi / 72 for text in written]
    cores = [box.padded(-rim) for box, rim in zip(boxes, rims, strict=True)]
    return found + [t.get_text() for at, t in enumerate(written) if at and cores[at].count_overlaps(cores[:at])]


def _results():
    for number, (name, _) in enumerate(walk.RUNS):
        if name != "predict":
            yield name, walk.result_of(number).renamed(None, EVENT, VARIABLES, LEVELS)
    yield from ((name, _run(name, on, **settings)) for name, on, settings in RUNS)


def figures():
    """Name, figure and builders."""
    for number, (name, result) in enumerate(_results()):
        for key in result.figures:
            yield f"{number:02}_{name}_{key}", *watched(lambda: result.figures[key])  # noqa: B023
    # Only a page draws this one.
    times = np.arange(0, 60.0, 6)
    curves = pd.DataFrame({"model": EVENT, "time": times, "estimate": np.exp(-times / 50)})
    yield "one_patient_curves", *watched(lambda: curves_figure(curves, kaplan_meier(A.outcome), "Time", EVENT, 24))
