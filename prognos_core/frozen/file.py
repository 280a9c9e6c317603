"""The .prognos file, and the object that stands for it in Python."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, Preparation
from prognos_core.data.errors import PrognosError
from prognos_core.data.paths import ASSETS
from prognos_core.data.sources.source import Source, Upload
from prognos_core.frozen import applying
from prognos_core.frozen.card import Card, Validation
from prognos_core.frozen.checks.pattern import Pattern
from prognos_core.frozen.checks.reference import Reference
from prognos_core.frozen.model import Course, Frozen, FrozenRisk, FrozenSignature, all_prints, with_cut
from prognos_core.readers.files.text import check_source, file_name, open_bytes
from prognos_core.readers.settings import DataSettings
from prognos_core.stats.samples.fingerprints import Fingerprints
from prognos_core.store.archive import SUFFIX, Format, Refused, refusing, unpack
from prognos_core.store.codec import KINDS, Codec, check_types
from prognos_core.store.disk import swap, try_writing, writing
from prognos_core.store.names import MODEL_PARTS
from prognos_core.version import __version__

MODEL_FILE, RECALIBRATED_FILE = f"model{SUFFIX}", f"recalibrated{SUFFIX}"
EXAMPLE = ASSETS / "models"
MODEL_FILES = {"example": "Example: breast cancer, Norway"}
FORMAT = Format("Prognos model", "Data only. It names no patient.", 200_000_000, 30_000_000)

_OWN = (FrozenRisk, FrozenSignature, Card, Validation, Reference, Pattern, Course, Preparation, Fingerprints)
CODEC = Codec(FORMAT, MODEL_PARTS, KINDS)
_TRIAL_PATIENTS = 6


def _trial(frozen: Frozen) -> dict[str, np.ndarray]:
    """What the model says of a few made-up patients."""
    frozen = frozen.at_any_time() if isinstance(frozen, FrozenRisk) else frozen
    scaler, rows = frozen.reference.genes, np.arange(_TRIAL_PATIENTS)
    waves = 1.5 * np.sin(np.outer(rows + 1, np.arange(1, len(scaler.names) + 1) * 0.73))
    features = pd.DataFrame(scaler.mean + scaler.sd * waves, columns=scaler.names)
    for offset, variable in enumerate(frozen.variables):
        values = variable.levels or variable.low + (variable.high - variable.low) * np.array([0.03, 0.47, 0.91])
        features[variable.name] = [values[(row + offset) % len(values)] for row in rows]
    table = frozen.predict(features)
    if isinstance(frozen, FrozenRisk):
        table["cohort"] = frozen.cohort_risk()
        table["cutoff"] = frozen.model.cutoff_
        table["late"] = frozen.model.predict_event(features, frozen.course and frozen.course.end, False).value[:, 0]
    # p rests on NumPy's random stream, and a percentile can flip on the last bit.
    table = table.drop(columns=["p", "percentile"], errors="ignore").select_dtypes("number")
    return {name: table[name].to_numpy(float) for name in table}


def model_bytes(frozen: Frozen) -> bytes:
    return CODEC.dump([frozen, _trial(frozen)])


def stored_model(content: bytes) -> Frozen:
    """The model among an analysis's numbers, to be described. It is not tried, so it must not predict."""
    return CODEC.load(Upload(MODEL_FILE, content))[0]


def load_model(source: Source) -> FrozenModel:
    """Open a model file, or a bundled model by its name.

    The model must repeat the predictions for made-up patients that were stored with it. So neither a file that was
    put together by hand nor a later change to Prognos can alter its results unnoticed.
    """
    source = EXAMPLE / f"{source}{SUFFIX}" if isinstance(source, str) and source in MODEL_FILES else source
    check_source(source, MODEL_FILES)
    with refusing(source, FORMAT), np.errstate(all="ignore"):
        frozen, stored = CODEC.load(source)
        if not isinstance(frozen, Frozen):
            raise ValueError("not a model")
        check_types(frozen, _OWN)
        for prints in filter(None, (*all_prints(frozen), *frozen.borrowed_prints)):
            prints.find(pd.DataFrame([prints.cuts], columns=list(prints.genes)))
        card_table(frozen)
        trial = _trial(frozen)
        if "risk" not in stored or not all(
            np.allclose(trial[name], values, rtol=1e-6, atol=1e-7, equal_nan=True) for name, values in stored.items()
        ):
            raise Refused(
                f"{file_name(source)} does not repeat the predictions that were stored with it. It has been edited, "
                f"or Prognos {__version__} computes differently from the version that made it "
                f"({frozen.card.versions.get('prognos')}). Open it with that version, or fit it again."
            )
    with open_bytes(source) as file:
        return FrozenModel(file_name(source), file.read(), frozen)


def check_model_file(path: Path) -> None:
    """Refuse a place that cannot be written to, or that holds anything but a model."""
    with writing(path):
        if path.is_dir():
            raise PrognosError(f"{path} is a folder. Name a new file, or another folder.")
        try_writing(Path(os.path.realpath(path)).parent)
        if path.exists() and (path.stat().st_size or not path.is_file()):
            try:
                with refusing(path, FORMAT):
                    unpack(path, FORMAT)
            except Refused:
                raise PrognosError(
                    f"{path} exists and is no model that this Prognos can read, so it stays. Name another file."
                ) from None


def write_model_file(path: Path, content: bytes) -> None:
    check_model_file(path)
    target = Path(os.path.realpath(path))
    with writing(path):
        swap(target.parent, [(target.name, content)], [target.name] if target.exists() else [])


@dataclass(frozen=True, repr=False)
class FrozenModel(Upload):
    """An opened model file, from `fit(...).model` or `load_model`. `predict` and `external` take it as `model`.

    Attributes:
        parts: The fitted estimators and their reference. Their own methods check no sample.
    """

    parts: Frozen = field(compare=False)

    @property
    def card(self) -> Card:
        return self.parts.card

    def __repr__(self) -> str:
        card = self.card
        performance = f"; held out, {card.held_out()}" if card.performance else ""
        return f"FrozenModel({card.model} {card.identity}: {card.predicted()}, from {card.trained_on()}{performance})"

    def save(self, path: Path | str) -> None:
        """Write the file, whole or not at all. It replaces another model, but no other kind of file."""
        write_model_file(Path(path).expanduser(), self.content)

    def read_samples(self, **data: Any) -> Cohort:
        """As `load_cohort`, but rows become genes as they did in training."""
        return applying.read_samples(self.parts, DataSettings(**data))

    def predict(self, cohort: Cohort, at: float | None = None, cut: float | None = None) -> pd.DataFrame:
        """Predictions by sample. One that does not suit the model gets none, and the reason in `note`.

        Args:
            at: The time that the risk is for, in the model's unit; by default its horizon.
            cut: The predicted risk above which a patient is high risk; by default the model's own.
        """
        if not isinstance(cohort, Cohort):
            raise PrognosError("A model predicts for a Cohort. Make one with model.read_samples(expression=...).")
        frozen, at = with_cut(self.parts, cut), applying.chosen_time(self.card, cohort, at)
        return applying.predict_complete(frozen, *applying.checked(frozen, cohort), at).rename_axis("sample")


def card_table(frozen: Frozen, at: float | None = None) -> pd.DataFrame:
    """The card as a reader sees it: item and value. The cut is stated for the time `at`."""
    card, genes, scale = frozen.card, len(frozen.genes), frozen.reference.preparation.scale
    variables = (f"{card.labels[v.name]} ({v.name})" if v.name in card.labels else v.name for v in frozen.needed)
    items = {
        "Model": card.named(),
        "Identity": card.identity,
        "Disease": card.disease_name(),
        "Predicts": card.predicted(),
        "Competing event": card.allows_for(),
        "Trained on": card.trained_on(),
        "Also learned from": "; ".join(card.lineage()[-1].lenders),
        "Subgroup": " and ".join(card.subgroup),
        "Source of the data": card.credit,
        "Genes": f"{genes:,}, from a file on the scale '{scale}'" if genes else "",
        "Clinical variables": ", ".join(variables) or "none",
        "Held-out performance": card.held_out(),
        "Validation": card.validation,
        "In other cohorts": card.elsewhere(),
        "Recalibrated from": f"the model {card.source.identity}" if card.source else "",
    }
    if isinstance(frozen, FrozenRisk):
        items["Risk groups"] = frozen.at_any_time().cut_text(at)
        items["Speaks for times up to"] = card.up_to(frozen.last_time) if frozen.course else ""
    else:
        items["Calls"] = f"{', '.join(frozen.templates.classes)}, where the nominal p is below {frozen.level:g}"
    items |= {
        "Values of single patients": card.retains,
        "Notes": " ".join(card.notes),
        "Parameters": ", ".join(f"{name}={value}" for name, value in card.parameters.items()),
        "Made": f"{card.created}, with " + ", ".join(f"{name} {version}" for name, version in card.versions.items()),
    }
    return pd.DataFrame([pair for pair in items.items() if pair[1]], columns=["item", "value"])
