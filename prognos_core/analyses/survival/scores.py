"""Factors that have to be computed: metagenes, scores, subtype calls and cross-validated risk groups."""

import numpy as np
import pandas as pd

from prognos_core.analyses.parts.modelling import ModelSettings, build_models
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.rivals.own_scores import default_class, signed_weights
from prognos_core.analyses.rivals.score import Score, file_scaler
from prognos_core.analyses.subtypes.ntp import NtpSettings, call_subtypes
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.titles import class_words, signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import HOSHIDA, PITTMAN, citations
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.genes.signature import read_signature
from prognos_core.runtime.progress import foresee
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import id_order

SUBTYPE_CALLS = {"nearest": "Nearest template", "confident": "Confident calls only"}
_METAGENE_GENES = 3000


def metagene_scores(cohort: Cohort, count: int, seed: int) -> dict[str, Factor]:
    from prognos_core.methods.trees.metagenes import Metagenes

    expression = cohort.expression
    scaler = GeneScaler.learn(expression, _METAGENE_GENES)
    if not len(scaler.names):
        raise PrognosError("Metagenes need genes that vary. Load an expression matrix.")
    z = np.nan_to_num(scaler.z_scores(expression))
    metagenes = Metagenes.learn(z[id_order(expression.index)], count, seed)
    methods = (
        f"Metagenes were the first singular factors of {len(metagenes)} k-means clusters of the "
        f"{len(scaler.names):,} most variable genes, found without the outcome."
    )
    factors = {}
    for index, (name, scores) in enumerate(zip(metagenes.names, metagenes.scores(z).T, strict=True)):
        genes = metagenes.members(index)
        members = pd.DataFrame({"gene": scaler.names[genes], "weight": metagenes.loading[genes]})
        factors[name] = Factor("metagene", name, pd.Series(scores, expression.index), methods, [PITTMAN], [], members)
    return factors


def signature_score(cohort: Cohort, source: Source, name: str) -> Factor:
    signature = read_signature(source)
    classes = signature.classes
    if not name and len(classes) <= 2:
        name = default_class(signature)
    if name not in classes:
        raise PrognosError(f"Name a class of '{signature.name}', as signature:CLASS. It has: {some(classes, 12)}.")
    scaler = file_scaler(cohort, cohort.genes)
    found = signed_weights(signature, name, scaler.names)
    weight, own = found["weight"].to_numpy(), found["class"] == name
    listed = len(signature.table) if len(classes) == 2 else (signature.table["class"] == name).sum()
    z = scaler.take(scaler.names.get_indexer(found["gene"])).z_scores(cohort.expression)
    measured = ~np.isnan(z) @ np.abs(weight)
    score = np.nan_to_num(z) @ weight / np.where(measured > 0, measured, np.nan)
    mean = "weighted mean" if "weight" in signature.table else "mean"
    label = f"{signature.name if len(classes) == 1 else name} score"
    title = signature_title(signature.name)
    return Factor(
        "signature",
        label,
        pd.Series(score, cohort.samples),
        f"The {title if len(classes) == 1 else class_words(name)} score was the {mean} z-score of the "
        f"{len(found):,} measured genes, of {listed:,}, from {title}"
        + ("." if own.all() else ", with the other class counted negative."),
        notes=list(signature.notes),
        members=pd.DataFrame({"gene": found["gene"], "weight": weight}),
    )


def subtype_calls(cohort: Cohort, source: Source, name: str, seed: int) -> Factor:
    if name not in ("", *SUBTYPE_CALLS):
        raise PrognosError(f"There is no subtype:{name}. Write subtype:nearest or subtype:confident.")
    called = call_subtypes(cohort, NtpSettings(signature=source, seed=seed))
    calls = called["calls"]
    values = calls["class"].where(calls["confident"]) if name == "confident" else calls["class"]
    return Factor("subtype", "subtype", values, called["methods"], [HOSHIDA], called["notes"])


def fixed_score(cohort: Cohort, score: Score) -> Factor:
    """A published score or one of the user's own, which is already `on` the cohort."""
    citations = [score.citation] if score.citation else []
    return Factor("score", score.title, score.of(cohort), score.methods, citations, [*score.cautions, *score.notes])


def risk_groups(cohort: Cohort, model: str, settings: ModelSettings) -> Factor:
    """The model learns from the cohort's own outcomes, so its groups have one honest form: cross-validated."""
    models = build_models(cohort, settings, [model])
    foresee(*stages_of(settings))
    held_out = validate(models, cohort.features(), cohort.target(), settings.plan())
    return Factor(
        "model",
        model,
        pd.Series(held_out.risk_groups(model), held_out.samples).reindex(cohort.samples),
        citations=citations([model]),
        notes=[f"{model} failed in {len(held_out.failures)} splits: {why}" for _, _, why in held_out.failures[:1]],
        performance=measure(cohort, Scores(held_out), models, settings, grouped=[]),
    )
