"""What does a frozen model say of these patients?"""

from datetime import date

import numpy as np
import pandas as pd

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Source
from prognos_core.frozen.applying import checked, chosen_time, predict_complete
from prognos_core.frozen.file import MODEL_FILES, FrozenModel, load_model
from prognos_core.frozen.model import Frozen, FrozenRisk, with_cut
from prognos_core.frozen.suitability import Aligned
from prognos_core.runtime.settings import setting
from prognos_core.validation.cuts import cut_setting

_CURVE_POINTS = 60


class ModelFileSettings(AnalysisSettings):
    model: Source | None = setting(
        None, "Model file", "A model made by 'prognos fit'.", main=True, library=lambda: MODEL_FILES
    )
    cut: float | None = cut_setting("the model's own cut")

    def opened(self) -> FrozenModel:
        if self.model is None:
            raise PrognosError("Name the model file (`model`). 'prognos fit' makes one.")
        return load_model(self.model)

    def frozen(self) -> Frozen:
        return with_cut(self.opened().parts, self.cut)


class PredictSettings(ModelFileSettings):
    at: float | None = setting(
        None, "Time", "The time that the risk is for, in the model's unit; by default its horizon.", low=0
    )
    disease: str = setting("", "Disease", "For a patient's sheet, if the model does not name the disease.")
    predicts: str = setting("", "Event", "For a patient's sheet, if the model does not name the event.")
    population: str = setting("", "Training population", "For a patient's sheet, if the model does not name it.")


def _one_patient(frozen: FrozenRisk, patient: pd.DataFrame, row: pd.Series, at: float | None) -> Numbers:
    """`clinical` is whether the clinical values alone say anything else; `own` is the risk at the horizon."""
    known = patient[[variable.name for variable in frozen.variables]].notna().any(axis=None)
    clinical = bool(frozen.card.model != "clinical" and known and not np.isnan(row["clinical_probability"]))
    numbers = {"clinical": clinical, "own": frozen.model.predict_event(patient, interval=False).value[0, 0]}
    if frozen.course:
        times = np.unique(np.r_[np.linspace(0, frozen.last_time, _CURVE_POINTS + 1), frozen.time(at) or 0])
        probability, low, high = (values[0] for values in frozen.model.predict_event(patient, times))
        curve = {"time": times, "probability": probability, "low": low, "high": high, "cohort": frozen.course.at(times)}
        if clinical:
            curve["clinical"] = frozen.clinical.predict_event(patient, times, interval=False).value[0]
        numbers["curve"] = pd.DataFrame(curve)
    return numbers


def predicted(
    frozen: Frozen, aligned: Aligned, checks: pd.DataFrame, at: float | None, genes: list[str] | None = None
) -> Numbers:
    """For one sample, also what its sheet shows. `genes` are its `leading_genes`, which no clinical value changes."""
    predictions, features = predict_complete(frozen, aligned, checks, at), aligned.features
    numbers = {"predictions": predictions.rename_axis("sample").reset_index(), "checks": checks, "at": at}
    if len(features) == 1:
        numbers |= {"values": features[[v.name for v in frozen.variables]], "date": date.today().isoformat()}
        if isinstance(frozen, FrozenRisk):
            drivers = frozen.drivers(features, at, frozen.leading_genes(features) if genes is None else genes)
            numbers |= _one_patient(frozen, features, predictions.iloc[0], at) | {"drivers": drivers}
    return numbers


def compute(cohort: Cohort, settings: PredictSettings) -> Numbers:
    model = settings.opened()
    frozen, at = with_cut(model.parts, settings.cut), chosen_time(model.card, cohort, settings.at)
    return predicted(frozen, *checked(frozen, cohort), at) | {"model": model.content}
