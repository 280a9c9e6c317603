"""The test of the genes in words: whether they hold independent information, and apart from that, what it gains."""

import numpy as np
import pandas as pd

from prognos_core.analyses.result import Key, Numbers, Result
from prognos_core.data.outcome import Outcome
from prognos_core.stats.added_value import COMPONENTS, FLIPS, STRONGEST
from prognos_core.stats.intervals import interval_text, p_text
from prognos_core.validation.scoring import METRIC_TITLES

SECTION = "Added value"
LEVEL = 0.05
# In Harrell's C or the AUC.
SMALL_GAIN = 0.03
GOEMAN = (
    "Goeman JJ, van de Geer SA, de Kort F, van Houwelingen HC (2004). A global test for groups of genes: testing "
    "association with a clinical outcome. Bioinformatics 20: 93-99."
)


def p_of(evidence: Numbers) -> float:
    return float(evidence["tests"]["p"].iloc[0])


def independent(evidence: Numbers) -> bool:
    return p_of(evidence) <= LEVEL


def p_words(evidence: Numbers) -> str:
    """The least p that the flips can give stands for any smaller one."""
    text = p_text(p_of(evidence))
    return text.replace("=", "≤") if p_of(evidence) <= 1 / (FLIPS + 1) else text


def finding(evidence: Numbers, gain: pd.Series, what: str = "genes", proven: bool = True, p: bool = False) -> str:
    """A sentence without its full stop. `gain` is a model's paired difference from the clinical one, in C or AUC.

    Unless `proven`, there is another reason to doubt a gain whose interval lies above zero.
    With `p`, the test's p-value follows the claim that it is about.
    """
    tested = f" ({p_words(evidence)})" if p else ""
    estimate, high, clear = gain["estimate"], gain["high"], proven and gain["low"] > 0
    if not independent(evidence):
        though = ", though held-out prediction improved" if clear else ""
        return f"There is no clear evidence that the {what} add to the clinical variables{tested}{though}"
    if np.isnan(estimate):
        benefit = ""
    elif high < 0:
        benefit = ", but the model predicts worse than the clinical variables alone"
    elif estimate <= 0:
        benefit = ", but prediction did not improve here"
    elif estimate < SMALL_GAIN:
        benefit = ", with a small gain in prediction"
    else:
        benefit = ", and improve prediction" if clear else ", with an uncertain gain in prediction"
    return f"The {what} are independently prognostic{tested}{benefit}"


def p_key(evidence: Numbers) -> Key:
    return Key("Test of independent information", p_words(evidence))


def gain_key(label: str, gain: pd.Series) -> Key:
    return Key(label, f"{gain['estimate']:+z.3f}", f"95% CI {gain['low']:+z.3f} to {gain['high']:+z.3f}")


def gene_limit(evidence: Numbers, ratio: str, what: str = "gene") -> str:
    """`ratio` is 'hazard' or 'odds'. Empty if the clinical variables determine every gene."""
    limit = np.ceil(10 * evidence["gene_limit"]) / 10
    return "" if np.isnan(limit) else f"an adjusted {ratio} ratio above {limit:.1f} per SD for any one {what}"


def ruled_out(*limits: str) -> list[str]:
    """What a test that found nothing still shows, as a sentence if there is a limit."""
    known = ", and ".join(filter(None, limits))
    return [f"The data rule out {known}; smaller effects remain possible."] if known else []


def statement(evidence: Numbers, gain: pd.Series, target: Outcome, what: str = "gene", proven: bool = True) -> str:
    """The whole answer, for where there is no room for key numbers."""
    value, low, high = gain
    by = interval_text(value, low, high, "+z.3f")
    change = "" if np.isnan(value) else f"; {METRIC_TITLES[target.metric]} changes by {by}"
    limits = [] if independent(evidence) else ruled_out(gene_limit(evidence, target.ratio, what))
    return " ".join([f"{finding(evidence, gain, what + 's', proven, p=True)}{change}.", *limits])


def add_test_table(result: Result, evidence: Numbers, what: str = "genes") -> None:
    """The table `test`, whose first row is the verdict's."""
    text = (
        f"Do the {what} go with the outcome once the clinical variables are allowed for? The first row is the "
        "answer. The others show what kind of signal there is, and are not corrected for one another."
    )
    result.add_table("test", evidence["tests"], "Independent information", text, SECTION)


def add_test_methods(result: Result, what: str = "genes") -> None:
    result.methods += (
        f" Independent information in the {what} was tested on the residuals of a regression on the clinical "
        "variables, with restricted cubic splines for numeric ones, by the "
        f"least p of five score statistics (all, the strongest {STRONGEST}, the strongest one, the strongest "
        f"co-expressed module and the strongest of {COMPONENTS} principal components), corrected under "
        f"{FLIPS:,} sign flips of patients."
    )
    result.citations.append(GOEMAN)
