"""Is it overfitted? A model on its own training patients, on held-out ones, and on shuffled outcomes."""

from prognos_core.analyses.parts.modelling import MODEL_LABELS, ModelSettings, build_models, model_names
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.settings import setting
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores


class OverfittingSettings(ModelSettings):
    model: str = setting(
        "consensus", "Model", "The model to check.", main=True, options=model_names, labels=MODEL_LABELS
    )
    permutations: int = setting(
        24, "Shuffles", "How often everything is repeated with shuffled outcomes.", low=19, high=100_000, main=True
    )
    repeats: int = setting(1, "Repeats", "How often cross-validation is repeated.", low=1, high=1000)

    def chosen_models(self) -> tuple[str, ...]:
        return (self.model,)


def compute(cohort: Cohort, settings: OverfittingSettings) -> Numbers:
    models = build_models(cohort, settings, [settings.model])
    features, target = cohort.features(), cohort.target()
    foresee(*stages_of(settings))
    performance = measure(cohort, Scores(validate(models, features, target, settings.plan())), models, settings)
    report("Fitting to all patients")
    return {
        "performance": performance,
        "training": models[settings.model].fit(features, target).score(features, target),
    }
