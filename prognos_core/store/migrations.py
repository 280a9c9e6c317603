"""From each older format to the next. A step gets one stored object's name and fields, innermost objects first.

No field ever takes a default by itself: a step says what an older file meant by its absence.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from prognos_core.store.names import stored_class

Fields = dict[str, Any]

_MODELS_IN_1 = {
    "BoostModel": "boost",
    "CartModel": "cart",
    "ClinicalModel": "clinical",
    "ConsensusModel": "consensus",
    "NeighboursModel": "knn",
    "NetRank": "netrank",
    "PrevalidatedModel": "prevalidated",
    "RandomGenesModel": "random",
    "RidgeModel": "ridge",
    "SumModel": "sum",
    "TemplateModel": "ntp",
    "TopGenesSVM": "svm",
    "TreeModel": "trees",
    "VotingModel": "voting",
}
_ADDED_IN_2: dict[str, Fields] = {
    "Card": {
        "competing": "",
        "labels": {},
        "disease": "",
        "event": "",
        "validations": (),
        "source": None,
        "lenders": (),
    },
    "Classes": {"strata": None},
    "Cohort": {"whole": None, "doubts": {}, "labels": {}},
    "Course": {"band": None, "at_risk": np.empty(0)},
    "FrozenRisk": {
        "cut": "median",
        "fingerprints": None,
        "earlier_prints": (),
        "borrowed_prints": (),
    },
    "FrozenSignature": {"fingerprints": None, "derived_from": ()},
    "Preparation": {"measure": "", "rules": 1},
    "Project": {"earlier": {}, "sources": {}},
    "RadialSVM": {"decimals": None},
    "Recalibration": {"outside": 0.025},
    "Reference": {"pattern": None},
    "Result": {"numbers": None, "cohort": None, "shown": {}},
    "Survival": {"patients": None, "strata": None, "entry": None, "causes": None, "competing_name": ""},
    "model:consensus": {"as_published": False},
}


def _sound_until(model: Any) -> float:
    """Format 1's trees fell to zero over their last stretch of time if the longest follow-up was an event."""
    if not hasattr(model, "recalibration_") or model.recalibration_.knots[-1] < 1 - 1e-9:
        return math.inf
    return model.leaves_.unit * model.recalibration_.knots[-2] ** (1 / model.leaves_.shape)


def _digest_in_1(cohort: Any) -> str:
    names = ("time", "event", "name", "unit", "chosen_horizon", "columns")
    if cohort.outcome is None or cohort.outcome.kind == "classes":
        names = () if cohort.outcome is None else ("labels", "name", "positive", "patients")  # type: ignore[assignment]
    parts = [list(cohort.samples), list(cohort.genes), cohort.clinical.to_csv(), cohort.covariates]
    parts += [np.asarray(getattr(cohort.outcome, name)).tolist() for name in names]
    return hashlib.sha256(cohort.expression.to_numpy().tobytes("F") + repr(parts).encode()).hexdigest()


def _restamp(project: Fields) -> None:
    """A result that was of its cohort stays so under the new digest."""
    digests = {_digest_in_1(cohort): cohort.digest for cohort in project["cohorts"].values()}

    def stamped(provenance: Any) -> Any:
        return replace(provenance, cohort_digest=digests.get(provenance.cohort_digest, provenance.cohort_digest))

    project["history"] = [(stamped(provenance), verdict) for provenance, verdict in project["history"]]
    for _, result in project["runs"].values():
        result.provenance = stamped(result.provenance)


def _keep_averaging(project: Fields) -> None:
    """Format 1's external validation took absent variables as average unasked. Such a run must still repeat.

    Only its verdict records that it did, in words that are as fixed as the release.
    """
    for slot, (settings, result) in project["runs"].items():
        if slot[1] == "external" and "so these were set to the training average." in result.summary:
            settings["average_absent"] = project["drafts"].get(slot, {})["average_absent"] = True


def _from_1(name: str, fields: Fields) -> tuple[str, Fields]:
    name = name.rpartition(".")[2]
    name = f"model:{_MODELS_IN_1[name]}" if name in _MODELS_IN_1 else name
    if name == "FrozenRisk":
        fields["sound_until"] = _sound_until(fields["model"])
    elif name == "Result":
        fields["identifiers"] = stored_class("Identifiers")()
        fields["verdict"] = stored_class("Verdict")(fields.pop("summary"))
    elif name == "Project":
        _restamp(fields)
        _keep_averaging(fields)
    return name, fields | _ADDED_IN_2.get(name, {})


STEPS: tuple[Callable[[str, Fields], tuple[str, Fields]], ...] = (_from_1,)
VERSION = len(STEPS) + 1


def migrated(name: str, fields: Fields, version: int) -> tuple[str, Fields]:
    for step in STEPS[version - 1 :]:
        name, fields = step(name, fields)
    return name, fields
