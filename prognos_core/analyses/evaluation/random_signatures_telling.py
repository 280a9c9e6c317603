"""The result of testing a signature against random genes."""

from functools import partial

from prognos_core.analyses.base import analysis
from prognos_core.analyses.evaluation.random_signatures import RandomSignatureSettings, compute
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.estimates import histogram_figure
from prognos_core.stats.intervals import Z95, p_text

VENET = (
    "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are significantly associated "
    "with breast cancer outcome. PLoS Computational Biology 7(10): e1002240."
)


@analysis("random-signatures", "Better than random genes?", RandomSignatureSettings, compute, once=True)
def random_signatures(numbers: Numbers, cohort: Cohort, settings: RandomSignatureSettings) -> Result:
    """Test whether a signature is more strongly tied to the outcome than random sets of as many genes.

    The table strengths has the signature first, and then each random set.
    """
    strengths, genes, p = numbers["strengths"], numbers["genes"], numbers["p"]
    (name, observed), random = strengths.iloc[0], strengths["strength"].to_numpy()[1:]
    statistic = "|z| of the Cox score test" if isinstance(cohort.outcome, Survival) else "|t|"
    name, random_sets = signature_title(name), f"{len(random):,} random sets of {genes:,} genes"
    answer = "Yes: the signature is more" if p <= 0.05 else "No: the signature is not clearly more"
    keys = [
        Key("Random sets that it beats", f"{(random < observed).mean():.1%}", f"of {random_sets}; {p_text(p)}"),
        Key("Random sets that would themselves pass as significant", f"{(random > Z95).mean():.0%}"),
    ]
    result = Result(
        Verdict(f"{answer} strongly tied to the outcome than random genes.", keys),
        methods=f"The first principal component of the {genes:,} measured genes of {name} was related to "
        f"the outcome ({statistic}), and compared with {len(random):,} random gene sets of that size.",
        citations=[VENET],
    )
    axis = f"Association with the outcome, {statistic}"
    draw = partial(histogram_figure, random, observed, axis, "Random signatures", name)
    reading = "Each set of genes is summed up by its first principal component. Further right is more prognostic."
    result.add_figure("random", draw, "The signature among random ones", reading)
    result.add_table("strengths", strengths, "Strengths")
    return of_models(result, cohort)
