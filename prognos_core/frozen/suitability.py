"""Is a new sample like those that a model was trained on? If it is not, it gets no prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.signature import among
from prognos_core.frozen.checks.reference import WILD_Z
from prognos_core.frozen.checks.resemblance import ASK, SAME_WAY, blind_spot, has_profile, judge, typical
from prognos_core.frozen.model import Frozen, FrozenRisk, FrozenSignature
from prognos_core.methods.encoding import Variable
from prognos_core.readers.clinical.events import find_level
from prognos_core.readers.clinical.levels import as_text
from prognos_core.readers.files.cells import name_key

# OUTSIDE is a possible patient, far from those of training: a validation keeps them, and a prediction does not.
PASSED, CAUTION, OUTSIDE, FAILED = "passed", "caution", "outside", "failed"
REFUSED = (OUTSIDE, FAILED)
COVERAGE, SCALE, DISTANCE = "Gene coverage", "Scale", "Distance from the training data"
LEAST_COVERAGE = 0.8
FLOOR_COVERAGE = 0.5
_SCALE_WORDS = {
    "log": "values on a log scale",
    "linear": "linear values",
    "counts": "raw counts",
    "log-counts": "logged raw counts",
    "ct": "qPCR cycles",
}
# A number this many times the largest in training is in another unit.
_OTHER_UNIT = 5
# A stage or a grade may run this far beyond those that training had.
_FURTHER_CODES = 2

# A status and what was found, for each sample.
Findings = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Aligned:
    """Samples in a model's terms.

    Attributes:
        features: The reference's genes and then the model's variables, with NaN for whatever is not there.
        absent: Variables for which there is no column.
        unseen: By variable, the values that training did not have, and that count as unknown.
        harmonised: The genes were given the training means and SDs, so their platform is not checked.
    """

    features: pd.DataFrame
    scale: str
    absent: tuple[str, ...]
    unseen: dict[str, pd.Series]
    harmonised: bool = False

    def with_empty_as_absent(self, frozen: Frozen) -> Aligned:
        """A column that is empty, or holds only levels that training did not have, is as good as absent."""
        return replace(self, absent=tuple(v.name for v in frozen.variables if self.features[v.name].isna().all()))

    def gaps(self, frozen: Frozen) -> dict[str, int]:
        """How many patients lack each variable that the model needs and the cohort has."""
        counts = self.features[[v.name for v in frozen.needed if v.name not in self.absent]].isna().sum()
        return {str(name): int(count) for name, count in counts.items() if count}

    def lacks(self, frozen: Frozen) -> list[str]:
        """The absent variables that the model itself needs."""
        return [variable.name for variable in frozen.needed if variable.name in self.absent]

    def take(self, rows: np.ndarray) -> Aligned:
        return replace(self, features=self.features[rows], unseen={k: v[rows] for k, v in self.unseen.items()})


def _as_trained(variable: Variable, values: pd.Series) -> pd.Series:
    if variable.levels:
        text = as_text(values)
        return text.map({value: find_level(variable.levels, value) for value in text.dropna()}).astype(object)
    numbers = pd.to_numeric(values.astype(object), errors="coerce").astype(float)
    if len(words := values[values.notna() & ~np.isfinite(numbers)]):
        raise PrognosError(
            f"The model takes '{variable.name}' as a number from {variable.low:g} to {variable.high:g}, but "
            f"{words.index[0]} has '{words.iloc[0]}'. Code it as in the training data, or write NA."
        )
    return numbers


def align(frozen: Frozen, cohort: Cohort) -> Aligned:
    """Clinical columns and their levels are matched whatever their case and spacing."""
    columns = {name_key(name): name for name in cohort.clinical}
    clinical, absent, unseen = {}, [], {}
    for variable in frozen.variables:
        name = variable.name
        column = name if name in cohort.clinical else columns.get(name_key(name) or name)
        given = pd.Series(np.nan, cohort.samples) if column is None else cohort.clinical[column]
        if column is None:
            absent.append(name)
        elif column in cohort.doubts and given.isna().any():
            raise PrognosError(cohort.doubts[column])
        clinical[name] = _as_trained(variable, given)
        unseen[name] = as_text(given).where(clinical[name].isna())
    names = tuple(clinical)
    features = replace(cohort, clinical=pd.DataFrame(clinical, cohort.samples), covariates=names).features()
    features = features.reindex(columns=[*frozen.reference.genes.names, *names])
    return Aligned(features, cohort.preparation.scale, tuple(absent), unseen)


def least_coverage(frozen: Frozen) -> float:
    """Lower than usual only if the training samples had as many gaps themselves."""
    return float(np.clip(0.95 * frozen.reference.least_coverage, FLOOR_COVERAGE, LEAST_COVERAGE))


def gene_sets(frozen: Frozen) -> Iterator[tuple[str, pd.Index]]:
    """The sets of genes of which a sample needs enough."""
    yield "the model's genes", frozen.genes
    if isinstance(frozen, FrozenSignature):
        names, templates = frozen.reference.genes.names, frozen.templates
        for name in templates.classes:
            yield (
                f"the markers of {frozen.card.level(frozen.card.endpoint, name)}",
                names[templates.positions[templates.marker_classes == name]],
            )
        yield "the reference's genes, from which p is drawn,", names


def _coverage(frozen: Frozen, features: pd.DataFrame, least: float) -> Findings:
    findings: Findings = []
    for words, genes in gene_sets(frozen):
        present = features[genes].notna().to_numpy()
        needed = FLOOR_COVERAGE if findings else least
        texts = [f"{count:,} of {words} are measured ({count / len(genes):.0%})" for count in present.sum(axis=1)]
        findings = findings or [(PASSED, f"{text}.") for text in texts]
        for row in np.flatnonzero(present.mean(axis=1) < needed):
            if findings[row][0] == PASSED:
                findings[row] = (
                    FAILED,
                    f"Only {texts[row]}, and it needs {needed:.0%}; missing are {some(genes[~present[row]], 3)}. "
                    "Give the whole profile, from the model's platform, with gene symbols as ids.",
                )
    return findings


def _scale(frozen: Frozen, scale: str) -> tuple[str, str]:
    trained = frozen.reference.preparation.scale
    if scale == trained:
        return PASSED, f"The file holds {_SCALE_WORDS[scale]}, as in training."
    if {scale, trained} == {"counts", "log-counts"}:
        return PASSED, f"The file holds {_SCALE_WORDS[scale]}, which became counts per million as in training."
    found = f"The file holds {_SCALE_WORDS[scale]}, and the model was trained on {_SCALE_WORDS[trained]}."
    # Values that are logged already may have been prepared in the same way; the distance tells.
    if scale == "log":
        return CAUTION, f"{found} They are taken as prepared in the same way."
    return FAILED, f"{found} {SAME_WAY} If the scale was misread, declare it (`scale`)."


def _distance(frozen: Frozen, aligned: Aligned) -> Findings:
    reference, genes, features = frozen.reference, frozen.reference.genes, aligned.features
    used = genes.take(np.flatnonzero(among(genes.names, frozen.genes)))
    wild = np.abs(used.z_scores(features[used.names])) > WILD_Z
    profiles = judge(reference, features[genes.names].to_numpy(float), aligned.harmonised)
    findings = []
    for profile, odd in zip(profiles.itertuples(), wild, strict=True):
        if profile.fault:
            findings.append((FAILED, f"{profile.fault} {profile.cause}"))
        elif odd.any():
            names = some(used.names[odd], 3)
            findings.append((CAUTION, f"{names}: over {WILD_Z} SD from the training mean. Check the values."))
        elif not has_profile(reference, profile.genes):
            found = f"{profile.genes:,} genes are too few to check the sample's platform, sign and log base."
            findings.append((CAUTION, f"{found} {ASK} for the whole profile."))
        else:
            findings.append((PASSED, f"{typical(reference, profile)} {blind_spot(reference)}".strip()))
    return findings


def possible_range(variable: Variable, codes: tuple[float, ...]) -> tuple[float, float]:
    """Beyond it, a number cannot be of the variable that training had, whoever the patient is."""
    if codes:
        further = 0 if codes == (0, 1) else _FURTHER_CODES * max(np.diff(codes), default=1)
        least, most = variable.low - further, variable.high + further
    else:
        least = -(most := _OTHER_UNIT * max(-variable.low, variable.high))
    return max(least, 0) if variable.low >= 0 else least, most


def _clinical(frozen: Frozen, variable: Variable, value: Any, unseen: object) -> tuple[str, str] | None:
    name, low, high = frozen.card.label(variable.name), variable.low, variable.high
    if isinstance(unseen, str):
        levels = some(frozen.card.level(variable.name, level) for level in variable.levels)
        return CAUTION, f"No training patient had {name} '{unseen}' (only {levels})."
    if variable.levels or np.isnan(value):
        return None
    codes = frozen.reference.codes.get(variable.name, ())
    least, most = possible_range(variable, codes)
    if not least <= value <= most or (codes and value % 1):
        trained = f"had only {some(f'{code:g}' for code in codes)}" if codes else f"ran from {low:g} to {high:g}"
        return FAILED, f"{name} cannot be {value:g}, where training {trained}. Check its unit and coding."
    if low <= value <= high:
        return None
    found = f"{name} is {value:g}, outside the training range of {low:g} to {high:g}."
    if abs(value - (low + high) / 2) > high - low:
        return OUTSIDE, f"{found} Check its unit and coding; if it is right, this model does not cover the patient."
    return CAUTION, f"{found} The risk is an extrapolation."


def _clinical_findings(frozen: Frozen, aligned: Aligned, variable: Variable) -> list[tuple[str, str] | None]:
    pairs = zip(aligned.features[variable.name], aligned.unseen[variable.name], strict=True)
    return [_clinical(frozen, variable, *pair) for pair in pairs]


def _scores(frozen: FrozenRisk, features: pd.DataFrame) -> list[tuple[str, str] | None]:
    low, high = frozen.scores

    def beyond(patients: pd.DataFrame) -> np.ndarray:
        return np.abs(frozen.model.predict_risk(patients) - (low + high) / 2) - (high - low) / 2 - 1e-6

    def judge(own: float, within_range: float) -> tuple[str, str] | None:
        far = "The score is far beyond that of any training patient"
        if own <= 0:
            return None
        if own <= high - low:
            return CAUTION, "The score is beyond that of any training patient, so the risk is an extrapolation."
        if within_range <= high - low:
            return OUTSIDE, f"{far}, because of clinical values outside the training range."
        return FAILED, f"{far}. Look for a wrong value in the files."

    clipped = {v.name: features[v.name].clip(v.low, v.high) for v in frozen.needed if not v.levels}
    own = beyond(features)
    within_range = own if (own <= high - low).all() else beyond(features.assign(**clipped))
    return [judge(*pair) for pair in zip(own, within_range, strict=True)]


def check(frozen: Frozen, aligned: Aligned, least: float | None = None) -> pd.DataFrame:
    """Sample, check, status and finding. A sample's checks end with the first that it fails."""
    features, needed = aligned.features, [variable.name for variable in frozen.needed]
    checks: dict[str, list] = {}
    if len(frozen.genes):
        checks[COVERAGE] = _coverage(frozen, features, least or least_coverage(frozen))
        checks[SCALE] = [_scale(frozen, aligned.scale)] * len(features)
        checks[DISTANCE] = _distance(frozen, aligned)
    for variable in frozen.variables:
        findings = _clinical_findings(frozen, aligned, variable)
        if variable.name not in needed:
            # It bears only on the clinical-only risk, which `predict_checked` then withholds.
            findings = [each and (CAUTION, each[1]) for each in findings]
        checks[f"Clinical: {frozen.card.label(variable.name)}"] = findings
    gaps = features[[v.name for v in frozen.variables if v.name in needed or v.name not in aligned.absent]].isna()
    unknown = (some(map(frozen.card.label, gaps.columns[row]), 20) if row.any() else "" for row in gaps.to_numpy(bool))
    checks["Unknown values"] = [names and (CAUTION, f"Not known, and taken as average: {names}.") for names in unknown]
    if isinstance(frozen, FrozenRisk):
        checks["Score"] = _scores(frozen, features)
    rows = []
    for row, sample in enumerate(features.index):
        for name, found in checks.items():
            if found[row]:
                rows.append((sample, name, *found[row]))
                if found[row][0] == FAILED:
                    break
    return pd.DataFrame(rows, columns=["sample", "check", "status", "finding"])


def findings_by_sample(checks: pd.DataFrame, samples: pd.Index, *statuses: str) -> pd.Series:
    """Each sample's findings of these statuses, as one text; empty where there are none."""
    found = checks[checks["status"].isin(statuses)].groupby("sample")["finding"].agg(" ".join)
    return found.reindex(samples, fill_value="").astype(object)


def having(checks: pd.DataFrame, samples: pd.Index, *statuses: str) -> np.ndarray:
    """Whether each sample has a finding of one of these statuses."""
    return samples.isin(checks.loc[checks["status"].isin(statuses), "sample"])


def predict_checked(
    frozen: Frozen, aligned: Aligned, checks: pd.DataFrame, at: float | None = None, *, keep_outside: bool = False
) -> pd.DataFrame:
    """Predictions by sample. The row of an unsuitable sample is empty but for the reason, in `note`.

    Args:
        keep_outside: Predict for patients with the status OUTSIDE too, as the validation of a cohort must.
    """
    samples, refused = aligned.features.index, (FAILED,) if keep_outside else REFUSED
    reasons, suitable = findings_by_sample(checks, samples, *refused), ~having(checks, samples, *refused)
    if not suitable.any():
        whose = "The sample does not suit" if len(samples) == 1 else f"None of the {len(samples):,} samples suits"
        raise PrognosError(f"{whose} this model, so there is no prediction. {reasons.iloc[0]}")
    kept = aligned.take(suitable)
    table = frozen.predict(kept.features, at)
    blank = np.full(len(table), not frozen.variables or set(aligned.absent) >= {v.name for v in frozen.variables})
    for variable in frozen.variables:
        blank |= [each is not None and each[0] in refused for each in _clinical_findings(frozen, kept, variable)]
    table.loc[blank, table.columns.str.startswith("clinical_")] = np.nan
    notes = reasons.where(~suitable, findings_by_sample(checks, samples, CAUTION, OUTSIDE))
    return table.reindex(samples).assign(suitable=suitable, note=notes)
