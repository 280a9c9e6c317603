"""How well do these models predict patients they have not seen?"""

from prognos_core.analyses.borrowing.lenders import BorrowSettings, borrow
from prognos_core.analyses.parts.clinical_ratios import clinical_ratios
from prognos_core.analyses.parts.modelling import MODEL_LABELS, model_names
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.as_models import RivalSettings, models_and_scores
from prognos_core.data.cohort import Cohort
from prognos_core.methods.catalogue import MODELS
from prognos_core.runtime.progress import foresee
from prognos_core.runtime.settings import setting
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores


class ValidateSettings(BorrowSettings, RivalSettings):
    models: tuple[str, ...] = setting(
        ("clinical", "consensus"),
        "Models",
        f"Any of {', '.join(MODELS)}.",
        main=True,
        options=model_names,
        labels=MODEL_LABELS,
    )

    def chosen_models(self) -> tuple[str, ...]:
        return self.models


def compute(cohort: Cohort, settings: ValidateSettings) -> Numbers:
    cohort, models, fixed = models_and_scores(cohort, settings, settings.models)
    borrowing = borrow(cohort, settings.borrow, models)
    foresee(*stages_of(settings))
    scores = Scores(validate(models, cohort.features(), cohort.target(), settings.plan()))
    return {
        "performance": measure(cohort, scores, models, settings),
        "clinical_ratios": clinical_ratios(cohort) if "clinical" in models else None,
        "own_models": settings.own_models(),
        "rivals": fixed,
        "borrowed": borrowing.numbers,
    }
