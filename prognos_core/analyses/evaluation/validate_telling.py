"""The result of a validation."""

from prognos_core.analyses.base import analysis
from prognos_core.analyses.borrowing.lenders_telling import add_borrowing
from prognos_core.analyses.evaluation.validate import ValidateSettings, compute
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.clinical_ratios_telling import tell_clinical_ratios
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.result import Numbers, Result, Verdict
from prognos_core.analyses.rivals.as_models import with_columns
from prognos_core.analyses.rivals.as_models_telling import add_rivals
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.methods.catalogue import MODELS, citations


def _verdict(performance: Performance, cohort: Cohort) -> Verdict:
    models = performance.models
    keys = [held_out.metric_key(performance, model) for model in models]
    if len(models) == 1:
        return Verdict(held_out.model_answer(performance, models[0], cohort), keys)
    good = list(performance.metric().query("low > 0.5").index.difference(performance.reversed(), sort=False))
    if not good:
        return Verdict("In held-out patients, no model predicts clearly better than chance.", keys)
    who = "all the models" if good == models else f"only {models_named(*good)}"
    return Verdict(
        f"In held-out patients, {who} {held_out.against_chance(performance, good[0], cohort, len(good) > 1)}.", keys
    )


@analysis("validate", "Validation", ValidateSettings, compute)
def validate(numbers: Numbers, cohort: Cohort, settings: ValidateSettings) -> Result:
    """Estimate how well models predict patients they have not seen, on splits that all of them share.

    `models` holds names, Prognos models, or scikit-learn or scikit-survival estimators: in a list, or by name in a
    dict. The main tables are metrics, differences and predictions.
    """
    cohort = with_columns(cohort, numbers["rivals"])
    performance = numbers["performance"]
    models = performance.models
    result = Result(
        _verdict(performance, cohort),
        methods=f"The models were {models_named(*models)}{settings.published(models)}. "
        + held_out.validation_methods(cohort, settings),
        citations=citations(name for name in models if name in MODELS),
    )
    held_out.add_performance(result, cohort, performance, settings)
    held_out.add_own_models(result, numbers["own_models"])
    add_rivals(result, numbers["rivals"])
    add_borrowing(result, numbers, cohort)
    tell_clinical_ratios(result, cohort, numbers["clinical_ratios"])
    return of_models(result, cohort)
