"""The papers behind the statistics that many analyses use."""

from prognos_core.data.outcome import Outcome, Survival

COX = "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical Society B 34(2): 187-220."
FINE_GRAY = (
    "Fine JP, Gray RJ (1999). A proportional hazards model for the subdistribution of a competing risk. "
    "Journal of the American Statistical Association 94(446): 496-509."
)
KAPLAN_MEIER = (
    "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. "
    "Journal of the American Statistical Association 53(282): 457-481."
)
AALEN_JOHANSEN = (
    "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov chains based on censored "
    "observations. Scandinavian Journal of Statistics 5(3): 141-150."
)
_HARRELLS_C = (
    "Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models: issues in developing models, evaluating "
    "assumptions and adequacy, and measuring and reducing errors. Statistics in Medicine 15(4): 361-387."
)
_STEYERBERG = (
    "Steyerberg EW et al. (2010). Assessing the performance of prediction models: a framework for traditional and "
    "novel measures. Epidemiology 21(1): 128-138."
)


def validation_citations(outcome: Outcome) -> list[str]:
    """For the measures, ratios and curves by which a frozen model is judged."""
    if not isinstance(outcome, Survival):
        return [_STEYERBERG]
    return [_STEYERBERG, _HARRELLS_C, *((COX, KAPLAN_MEIER) if outcome.causes is None else (FINE_GRAY, AALEN_JOHANSEN))]
