"""The name under which each class is stored. A class may move or be renamed; only its right-hand side changes then.

A file can hold nothing but these classes. A change to the fields of one needs a step in `migrations`.
"""

from functools import cache
from pkgutil import resolve_name

from prognos_core.methods.catalogue import FREEZABLE

MODEL_PARTS = {
    **{f"model:{name}": f"methods.{method.estimator}" for name, method in FREEZABLE.items()},
    "Baseline": "stats.regression.solver:Baseline",
    "BernoulliLeaves": "methods.trees.leaves:BernoulliLeaves",
    "Card": "frozen.card:Card",
    "CauseSpecific": "stats.regression.cause_specific:CauseSpecific",
    "Course": "frozen.model:Course",
    "Encoder": "methods.encoding:Encoder",
    "Fingerprints": "stats.samples.fingerprints:Fingerprints",
    "Forest": "methods.trees.forest:Forest",
    "FrozenRisk": "frozen.model:FrozenRisk",
    "FrozenSignature": "frozen.model:FrozenSignature",
    "GeneScaler": "methods.encoding:GeneScaler",
    "Grove": "methods.trees.model:Grove",
    "Hazard": "stats.regression.cause_specific:Hazard",
    "Metagenes": "methods.trees.metagenes:Metagenes",
    "Pattern": "frozen.checks.pattern:Pattern",
    "Preparation": "data.cohort:Preparation",
    "Questions": "methods.trees.splits:Questions",
    "RadialSVM": "methods.svm:RadialSVM",
    "Recalibration": "methods.trees.recalibration:Recalibration",
    "Reference": "frozen.checks.reference:Reference",
    "Regression": "stats.regression.solver:Regression",
    "Splits": "methods.trees.splits:Splits",
    "Templates": "methods.templates.nearest:Templates",
    "Validation": "frozen.card:Validation",
    "Variable": "stats.regression.variables:Variable",
    "WeibullLeaves": "methods.trees.leaves:WeibullLeaves",
}
PROJECT_PARTS = {
    "Caption": "analyses.result:Caption",
    "Classes": "data.outcome:Classes",
    "Cohort": "data.cohort:Cohort",
    "Cohorts": "data.cohorts:Cohorts",
    "CutSearch": "stats.survival.cut_points:CutSearch",
    "Division": "analyses.survival.division:Division",
    "Factor": "analyses.survival.factors:Factor",
    "FlowStep": "data.cohort:FlowStep",
    "GroupSurvival": "analyses.parts.group_survival:GroupSurvival",
    "Identifiers": "analyses.identifiers:Identifiers",
    "Key": "analyses.result:Key",
    "Note": "data.cohort:Note",
    "Origin": "data.cohort:Origin",
    "Performance": "analyses.parts.performance:Performance",
    "Preparation": "data.cohort:Preparation",
    "Project": "project:Project",
    "Provenance": "analyses.result:Provenance",
    "Result": "analyses.result:Result",
    "Subdistribution": "data.outcome:Subdistribution",
    "Survival": "data.outcome:Survival",
    "Upload": "data.sources.source:Upload",
    "Verdict": "analyses.result:Verdict",
}
_PLACES = MODEL_PARTS | PROJECT_PARTS
_NAMES = {f"prognos_core.{place}": name for name, place in _PLACES.items()}


@cache
def stored_class(name: str) -> type:
    return resolve_name(f"prognos_core.{_PLACES[name]}")


def stored_name(cls: type) -> str | None:
    return _NAMES.get(f"{cls.__module__}:{cls.__qualname__}")
