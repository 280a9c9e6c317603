"""The four views that Prognos is known by, for Start's pictures and the tour. Start must not wait for its imports."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.inputs.examples import open_example
from pages.state.examples import SHOWCASE
from pages.state.session import current_tab
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.data.paths import ASSETS
from prognos_core.readers.examples import EXAMPLES

if TYPE_CHECKING:
    from prognos_core.analyses.result import Result

_SIGNATURE = {"signature": EXAMPLES[SHOWCASE].signature}
_CALLS = _SIGNATURE | {"truth": EXAMPLES[SHOWCASE].truth}


@dataclass(frozen=True)
class SignatureView:
    title: str
    question: str
    story: str
    analysis: str
    figure: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def picture(self) -> Path:
        return ASSETS / "start" / f"{self.figure}.png"

    def result(self) -> Result:
        """Computed on the spot, and apart from the user's own results."""
        cohort, results = open_example(SHOWCASE), current_tab().state.setdefault("start/tour_results", {})
        key = cohort.name, cohort.digest, self.analysis
        if key not in results:
            with st.spinner("Analysing the cohort"):
                results[key] = load_analysis(self.analysis)(cohort, **self.settings)
        return results[key]

    def explore(self) -> None:
        """Go to its page, with this result, its settings and this figure open."""
        from pages.views.next_steps import Step

        result, cohort = self.result(), open_example(SHOWCASE)
        settings = load_analysis(self.analysis).settings(**self.settings)
        current_tab().record((cohort.name, self.analysis), settings, result)
        section = {f"section/{self.analysis}": result.figure_captions[self.figure].section}
        Step(self.title, self.analysis, self.settings, section).take(cohort)


VIEWS = (
    SignatureView(
        "Ordered heatmap",
        "Which subtype is each tumour?",
        "These are 124 breast tumours from North Carolina, sorted by a signature of oestrogen receptor (ER) status "
        "that was found in Amsterdam. The two kinds stand apart. The grey samples in the middle get no confident call.",
        "ntp",
        "heatmap",
        _CALLS,
    ),
    SignatureView(
        "Kaplan-Meier split",
        "Do the groups fare differently?",
        "The calls never saw an outcome, yet the two kinds of tumour relapse at different rates.",
        "survival",
        "survival",
        _SIGNATURE | {"by": "subtype:nearest"},
    ),
    SignatureView(
        "Power graph",
        "How are the marker genes linked?",
        "NetRank favours genes whose neighbours in a protein network are tied to relapse as well. Genes with the "
        "same partners share an outline, so one line stands for many.",
        "rank",
        "power_graph",
    ),
    SignatureView(
        "ROC curve",
        "How good are the calls?",
        "The pathologists' ER status shows how good the calls of the first step are. For trained models, the Compare "
        "page draws the same curve from held-out patients only.",
        "ntp",
        "roc",
        _CALLS,
    ),
)
