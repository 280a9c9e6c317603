"""Was a sample measured as the training samples were and, if not, what is the likely cause?

Each sample is judged by its own values alone.
"""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.frozen.checks.reference import CHANCE_COHERENCE, TELLING_LIKENESS, WILD_Z, Reference, compare_profiles

ASK = "Ask the lab"
SAME_WAY = f"{ASK} for the sample measured on the training platform, and normalised as the training samples were."
OTHER_PLATFORM = f"The likely cause is another platform or normalisation, or ids and rows out of step. {SAME_WAY}"
OTHER_SIGN = (
    f"The likely cause is a reversed sign, as when the dyes are swapped. {ASK} which way round the ratio was taken, "
    "and for the values the other way round."
)
OTHER_BASE = (
    f"The likely cause is another log base. {ASK} whether these are log2, log10 or natural logs, and for the values "
    "in the base of the training data."
)
OTHER_LEVEL = (
    f"The likely cause is another centring, which moves all genes alike. {ASK} how the sample was normalised, and "
    "for the normalisation of the training data."
)
NOT_LOGGED = f"The likely cause is that the values are not logged. {ASK} for logs in the base of the training data."

_FEWEST_FOR_A_PROFILE = 200
_MOST_WILD = 0.01
_LEAST_LINEAR = 1e-6
# What turns a log2, a log10 or a natural log into one of the others.
_BASE_RATIOS = np.array([np.log(a) / np.log(b) for a, b in permutations((2, np.e, 10), 2)])


def _median(values: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values).median(axis=1).to_numpy()[:, None]


def has_profile(reference: Reference, genes: Any) -> Any:
    """Whether so many measured genes are enough to judge more than a sample's distance."""
    return genes >= min(_FEWEST_FOR_A_PROFILE, len(reference.genes.names) / 2)


def blind_spot(reference: Reference) -> str:
    """What this model cannot notice in any sample; empty if it has a pattern to compare with."""
    if reference.pattern and reference.pattern.telling:
        return ""
    if reference.least_likeness > 0 and len(reference.genes.names) >= _FEWEST_FOR_A_PROFILE:
        return ""
    return "A reversed sign may not show, as the training data have no clear pattern of high and low genes."


def typical(reference: Reference, profile: Any) -> str:
    return (
        f"A typical gene lies {profile.distance:.2f} SD from its training mean; in training, at most "
        f"{reference.most_distance:.2f}."
    )


def _distance_faults(reference: Reference, profile: Any) -> Iterator[str]:
    # The median of a few genes is noisy, so the limits widen by about four of its standard errors.
    slack = 3.2 / np.sqrt(max(profile.genes, 1))
    if not profile.distance <= 1.25 * reference.most_distance + slack:
        yield f"The sample is too far away. {typical(reference, profile)}"
    if abs(profile.shift) > 1.25 * reference.most_shift + 1.6 * slack:
        yield (
            f"The genes as a whole lie {abs(profile.shift):.2f} SD {'above' if profile.shift > 0 else 'below'} the "
            f"training mean; in training, at most {reference.most_shift:.2f}."
        )


def _pattern_faults(reference: Reference, profile: Any) -> Iterator[str]:
    if not reference.pattern or not has_profile(reference, profile.genes):
        return
    if profile.slope < profile.least_slope or profile.slope > profile.most_slope:
        yield (
            f"The usual pattern of high and low genes is there {profile.slope:.2f} times as strongly as in training, "
            f"where {profile.least_slope:.2f} to {profile.most_slope:.2f} is expected."
        )
    if profile.noise > profile.most_noise:
        yield (
            f"A typical gene lies {profile.noise:.2f} SD from where the other genes put it; at most "
            f"{profile.most_noise:.2f} is expected."
        )
    if profile.slope < profile.least_clarity * profile.noise:
        yield "The usual pattern of high and low genes is too faint beside the sample's other differences."
    if profile.least_agreement > 0 and profile.agreement < profile.least_agreement:
        yield "The genes that stray furthest from their training mean are not those that varied most in training."


def _profile_faults(reference: Reference, profile: Any) -> Iterator[str]:
    if profile.genes < _FEWEST_FOR_A_PROFILE:
        return
    if profile.wild > _MOST_WILD * profile.genes:
        yield f"{profile.wild:,} of {profile.genes:,} genes lie over {WILD_Z} SD from their training mean."
    least = reference.least_likeness
    limit = least / 2 if least > TELLING_LIKENESS else least - 2 / np.sqrt(profile.genes)
    if profile.likeness < limit:
        yield (
            f"The pattern of high and low genes is another: it correlates {profile.likeness:.2f} with the training "
            f"average; in training, at least {least:.2f}."
        )
    if profile.genes < len(reference.genes.names) / 2:
        return
    if profile.spread < 0.75 * reference.least_spread:
        yield (
            f"The values vary too little: their SD is {profile.spread:.2f}; in training, at least "
            f"{reference.least_spread:.2f}."
        )
    if profile.coherence < CHANCE_COHERENCE:
        yield "Genes that rise and fall together in training do not do so here."


def _profiles(reference: Reference, values: np.ndarray, harmonised: bool = False) -> pd.DataFrame:
    """`compare_profiles` and more, with each sample's first `fault`, if it has one."""
    profiles = compare_profiles(values, reference.genes).assign(coherence=reference.coherence(values))
    if reference.pattern:
        profiles = profiles.join(reference.pattern.measure(values, reference.genes))
    tests = [_distance_faults] if harmonised else [_distance_faults, _pattern_faults, _profile_faults]
    faults = [next((fault for test in tests for fault in test(reference, row)), "") for row in profiles.itertuples()]
    return profiles.assign(fault=faults)


def _in_training_base(reference: Reference, values: np.ndarray) -> np.ndarray:
    genes = reference.genes
    usual = np.where(np.isnan(values), np.nan, np.hypot(genes.mean, genes.sd))
    wanted = np.sqrt(np.nansum(usual**2, axis=1) / np.nansum(values**2, axis=1))
    return values * _BASE_RATIOS[np.abs(np.log(wanted[:, None] / _BASE_RATIOS)).argmin(axis=1), None]


_MENDS: dict[str, Callable[[Reference, np.ndarray], np.ndarray]] = {
    OTHER_SIGN: lambda _, values: -values,
    NOT_LOGGED: lambda _, values: np.log2(
        np.where((values < 0).any(axis=1, keepdims=True), np.nan, values.clip(_LEAST_LINEAR))
    ),
    OTHER_LEVEL: lambda reference, values: values - _median(values - reference.genes.mean),
    OTHER_BASE: _in_training_base,
}


def judge(reference: Reference, values: np.ndarray, harmonised: bool = False) -> pd.DataFrame:
    """For each sample: its profile, its `fault` (empty if it has none) and that fault's likely `cause`.

    The cause is the mistake whose undoing would let the sample pass. The mended values serve nothing else.

    Args:
        harmonised: The samples are known to be of another platform, so only their distance counts.
    """
    profiles = _profiles(reference, values, harmonised).assign(cause=OTHER_PLATFORM)
    rows = np.flatnonzero(profiles["fault"] != "")
    for cause, mend in _MENDS.items():
        if len(rows):
            with np.errstate(all="ignore"):
                passes = (_profiles(reference, mend(reference, values[rows]))["fault"] == "").to_numpy()
            profiles.loc[rows[passes], "cause"] = cause
            rows = rows[~passes]
    return profiles
