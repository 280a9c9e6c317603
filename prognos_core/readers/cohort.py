"""Files or an example to a Cohort."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep, Origin, Preparation
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Classes
from prognos_core.data.paths import ASSETS
from prognos_core.data.sources.source import Source, Upload
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.doubts import review
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.follow_up import check_covariates
from prognos_core.readers.clinical.outcomes import Reading, check_horizon, read_outcome
from prognos_core.readers.clinical.samples import describe_samples, further_samples, tells_tumour_from_normal
from prognos_core.readers.clinical.subgroups import exclude, filtered, moments_of
from prognos_core.readers.display_names import with_example_names, with_proposed_names
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.files.cells import MISSING, name_key
from prognos_core.readers.genes.published_scores import PUBLISHED
from prognos_core.readers.inputs import read_files
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.simulation import simulate


def _describe(files: Files) -> pd.DataFrame:
    frame = files.joined.frame

    def cells(columns: list[str]) -> list[str]:
        found = frame[columns[0]] if columns else [""] * len(frame)
        return ["" if cell.lower() in MISSING else cell for cell in found]

    patients = cells([name for name in frame if name in names.PATIENT_ID and frame[name].nunique() > 2])
    types = cells(
        [name for name in frame if name_key(name) in ("sample_type", "tissue_type")]
        + [name for name in frame if name in names.TISSUE and tells_tumour_from_normal(frame[name])]
    )
    return describe_samples(list(frame.index), patients, types)


def _one_per_patient(
    files: Files, reading: Reading, described: pd.DataFrame, excluded: np.ndarray
) -> dict[str, np.ndarray]:
    """Where the outcome is the patient's, a second sample would count the patient twice."""
    frame, outcome = files.joined.frame, reading.outcome
    if isinstance(outcome, Classes):
        labels = pd.Series(outcome.labels, frame.index)[~excluded]
        by_sample = (labels.groupby(described["patient"]).nunique() > 1).any()
        normal = described["normal"][~excluded]
        if by_sample or (normal.any() and not set(labels[normal]) & set(labels[~normal])):
            # Such as tumour against normal: a patient may be in each class, but only once.
            own_class = described[~excluded].assign(patient=described["patient"][~excluded] + "\t" + labels)
            return {"A further sample of the same patient": frame.index.isin(further_samples(own_class))}
    elif outcome is None and not files.joined.by_patient:
        return {}
    normal = described["normal"].to_numpy() & (not described["normal"].all())
    further = further_samples(described[~excluded & ~normal])
    return {"Normal tissue": normal, "A further sample of the same patient": frame.index.isin(further)}


def _refuse_scores(covariates: tuple[str, ...], clinical: pd.DataFrame) -> None:
    columns = set(map(name_key, clinical))
    for name in covariates:
        if name.removeprefix("score:").lower() in PUBLISHED and name_key(name) not in columns:
            raise PrognosError(
                f"'{name}' is a published score and no clinical column. It compares a patient with the rest of the "
                "cohort, so a frozen model could not compute it for one patient. Leave it out of `covariates`, and "
                "adjust for it in cox, validate, compare or scores."
            )


def assemble(files: Files, settings: DataSettings, origin: Origin | None = None) -> Cohort:
    """Choose the outcome, the covariates and the patients. This is the quick half of loading."""
    reviewed = review(files, settings)
    files, reading = reviewed.files, read_outcome(reviewed, settings)
    _refuse_scores(settings.covariates or (), files.clinical)
    covariates = tuple(dict.fromkeys(reviewed.use(name, "covariates") for name in settings.covariates or ()))
    total = len(files.expression)
    reasons = {}
    if len(files.expression.columns):
        reasons["No expression values"] = np.isnan(np.fmax.reduce(files.expression.to_numpy(), axis=1))
    if reading.outcome:
        reasons["No row in the clinical table"] = ~files.joined.found
    reasons |= {reason: mask.to_numpy() for reason, mask in reading.unusable.items()}
    described, outcome = _describe(files), reading.outcome
    if isinstance(outcome, Classes) and described["patient"].duplicated().any():
        outcome = replace(outcome, patients=described["patient"].to_numpy(str))
    reasons |= _one_per_patient(files, reading, described, np.any([np.zeros(total, bool), *reasons.values()], axis=0))
    first = "Samples in the expression file" if settings.expression else "Patients in the clinical file"
    cohort = Cohort(
        files.name,
        files.expression,
        files.clinical,
        outcome,
        covariates,
        (*files.notes, *reviewed.notes, *reading.notes),
        (FlowStep(first, 0, total),),
        files.preparation,
        origin or Origin(tuple(settings.without_idle().arguments()), settings.digests()),
        doubts={name: str(question) for name, question in reviewed.questions.items()},
    )
    if (normal := reasons.get("Normal tissue")) is not None and normal.any():
        cohort = replace(cohort, whole=moments_of(files.expression[~normal]))
    cohort = filtered(exclude(cohort, reasons), settings.where)
    check_horizon(cohort.outcome)
    return with_proposed_names(replace(cohort, notes=(*cohort.notes, *check_covariates(cohort))))


def _with_defaults(settings: DataSettings, defaults: dict[str, Any]) -> DataSettings:
    """An example's own outcome gives way to one of the other kind, and is no covariate of itself."""
    chosen = settings.label not in (None, defaults.get("label")) or ("label" in defaults and settings.time)
    dropped = {"time", "event", "event_name", "time_unit", "label", "positive"} if chosen else set()
    if chosen or name_key(settings.event or "") not in ("", defaults.get("event")):
        dropped |= {"event_name", "competing_value", "competing_name"}
    elif settings.event_value:
        dropped |= {"competing_value", "competing_name"}  # the user is coding the status afresh
        if "competing_value" in defaults and settings.event_value != ("1",):
            dropped.add("event_name")
    values = {"scale": "log", **{name: value for name, value in defaults.items() if name not in dropped}}
    outcome = {name_key(name) for name in (settings.label, settings.time, settings.event) if name}
    values["covariates"] = [name for name in values.get("covariates", ()) if name_key(name) not in outcome]
    unset = {name for name, value in settings if value in ("auto", settings.options()[name].default)}
    return settings.replace(**{name: value for name, value in values.items() if name in unset})


def _simulated(name: str) -> Cohort:
    return simulate(redundant=True) if name == "synthetic_redundant" else simulate(redundant=False, gene_shift=0.5)


def example_as_files(settings: DataSettings) -> DataSettings:
    """An example's files and defaults spelled out, so that other settings apply as they would to any data."""
    name = str(settings.example)
    if not EXAMPLES[name].synthetic:
        files = {"expression": "expression.tsv.gz", "clinical": "clinical.tsv"}
        roles = files if EXAMPLES[name].genes else ["clinical"]
        paths = {role: ASSETS / "cohorts" / name / files[role] for role in roles}
        return _with_defaults(settings, EXAMPLES[name].defaults).replace(example=None, **paths)
    cohort = _simulated(name)
    tables = {"expression": cohort.expression.T, "clinical": cohort.clinical}
    uploads = {role: Upload(role, table.to_parquet()) for role, table in tables.items()}
    defaults = {"label": "class", "covariates": cohort.covariates}
    return _with_defaults(settings, defaults).replace(example=None, **uploads)


_read_once = lru_cache(len(EXAMPLES))(read_files)


def _example_files(settings: DataSettings) -> Files:
    """Bundled files never change, and a matrix takes half a second to parse. Nothing of a user's is kept."""
    if not all(isinstance(source, Path) and source.is_relative_to(ASSETS) for source in settings.sources()):
        return read_files(settings)
    files = _read_once(settings.replace(where=(), covariates=None, horizon=None))
    return replace(files, expression=files.expression.copy(deep=False))


def _example(name: str, settings: DataSettings) -> Cohort:
    if name not in EXAMPLES:
        raise PrognosError(f"There is no example '{name}'. Choose from {some(EXAMPLES, 20)}.", "example", [*EXAMPLES])
    if settings.expression or settings.clinical:
        raise PrognosError("Give either `example` or your own files (`expression`, `clinical`), not both.")
    example = EXAMPLES[name]
    origin = Origin(tuple(settings.arguments()), settings.digests(), example.credit)
    if example.synthetic and settings == DataSettings(example=name):
        cohort = _simulated(name)
        cohort = replace(cohort, flow=(FlowStep("Simulated patients", 0, len(cohort)),), origin=origin)
    else:
        (settings := example_as_files(settings)).refuse_idle()
        cohort = assemble(_example_files(settings), settings, origin)
    return with_example_names(replace(cohort, name=example.title))


def load_cohort(settings: DataSettings | None = None, **values: Any) -> Cohort:
    """Load an example, files, DataFrames or AnnData: join them by sample id, check them, and choose the outcome.

    Raises:
        PrognosError: The input is faulty, or ambiguous; then its `setting` and `choices` say what settles it.
    """
    if not isinstance(settings, DataSettings | None):
        raise PrognosError("Say what the data are, with `expression`, `clinical` or `example`.")
    settings = (settings or DataSettings()).replace(**values)
    if settings.example:
        return _example(settings.example, settings)
    settings.refuse_idle()
    return assemble(read_files(settings), settings)


def load_expression(source: Source, scale: str = "auto", like: Preparation | None = None) -> Cohort:
    """A reference matrix or new samples, without an outcome.

    With `like`, rows become genes exactly as they did for that cohort. The result's
    `preparation.scale` is the new file's own, so that a caller can refuse another scale.
    """
    settings = DataSettings().replace(expression=source, scale=scale, strand=like.strand if like else "unstranded")
    return assemble(read_files(settings, like), settings)
