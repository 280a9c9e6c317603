"""The user's own scores: a gene list, a table of weights, or a frozen model."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from prognos_core.analyses.circularity import ModelGenes
from prognos_core.analyses.parts.training_patients import find_overlap
from prognos_core.analyses.rivals.score import GeneScore, Score, file_scaler, gene_list
from prognos_core.analyses.titles import class_words, signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Source
from prognos_core.frozen import suitability
from prognos_core.frozen.file import MODEL_FILES, FrozenModel, load_model
from prognos_core.frozen.model import FrozenRisk
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.files.text import file_name, file_stem
from prognos_core.readers.genes.signature import read_signature
from prognos_core.store.archive import SUFFIX


def default_class(signature: Signature) -> str:
    """The class whose score reads as a risk, where its name says so."""
    classes = signature.classes
    return next((name for name in classes if name.lower().startswith(("poor", "high"))), classes[-1])


def signed_weights(signature: Signature, name: str, genes: pd.Index) -> pd.DataFrame:
    """Gene, class and weight of the markers among `genes`, for the score of the class `name`."""
    classes = signature.classes
    # Two classes are the two ends of one scale; more are separate lists.
    table = signature.table if len(classes) == 2 else signature.table[signature.table["class"] == name]
    found = replace(signature, table=table).on(genes).table
    weight = found["weight"].to_numpy(float) if "weight" in found else np.ones(len(found))
    own = (found["class"] == name).to_numpy()
    if len(classes) == 2 and any(side.min() < 0 < side.max() for side in (weight[own], weight[~own])):
        raise PrognosError(
            f"In '{signature.name}', one class has both positive and negative weights. List each gene under the "
            "class in which it is high or, for the weighted sum as it stands, delete the class column."
        )
    if len(classes) > 1 and not weight[own].min() < 0 < weight[own].max():
        weight = np.where(own, 1, -1) * np.abs(weight)
    return found[["gene", "class"]].assign(weight=weight)


@dataclass(frozen=True, eq=False, kw_only=True)
class ListScore(GeneScore):
    """The mean z-score of a list's genes, with their weights if they have any."""

    origin: Signature

    def on(self, cohort: Cohort) -> Self:
        signature = self.origin
        if len(signature.classes) > 2:
            raise PrognosError(
                f"'{self.title}' has {len(signature.classes)} classes, and a score has one direction. Keep one class, "
                "or two that are its ends."
            )
        high = default_class(signature)
        weights = signed_weights(signature, high, file_scaler(cohort, cohort.genes).names)
        table = weights.groupby("gene")["weight"].sum().to_frame("coefficient")
        words = "the weighted mean" if "weight" in signature.table else "the mean"
        if len(signature.classes) == 2:
            words += f", with the class {class_words(high)} counted positive and the other negative,"
        listed = replace(self, table=table, listed=signature.measured(cohort.genes)[1], words=f"{words} of")
        return GeneScore.on(listed, cohort)


def absent_refusal(model: str, absent: list[str]) -> PrognosError:
    return PrognosError(
        f"{model} needs {some(absent, 20)}, which this cohort lacks or codes in other levels. Give its columns and "
        "levels the model's names, freeze a model without those covariates, or have them count as the training "
        "average (`average_absent`)."
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelScore(Score):
    """A frozen model's risk score. Each gene is given its training mean and SD, so that any platform will do."""

    frozen: FrozenRisk
    average_absent: bool
    clinical: pd.DataFrame = field(default_factory=pd.DataFrame)

    def on(self, cohort: Cohort) -> Self:
        frozen, names = self.frozen, [variable.name for variable in self.frozen.needed]
        genes = self.measured(cohort, suitability.FLOOR_COVERAGE).names if self.listed else self.genes
        aligned = suitability.align(frozen, cohort).with_empty_as_absent(frozen)
        if (absent := aligned.lacks(frozen)) == names and not self.listed:
            raise PrognosError(
                f"The cohort has none of the variables of '{self.title}' ({some(names, 20)}). Name its columns so."
            )
        if absent and not self.average_absent:
            raise absent_refusal(f"The model '{self.title}'", absent)
        cautions = [f"{self.title}: {text}" for text in frozen.card.averaged(aligned.gaps(frozen))]
        if absent:
            cautions.append(
                f"'{self.title}' also uses {some(absent, 20)}, which this cohort lacks: all count as average."
            )
        methods = f"“{self.title}” was the risk score of the frozen model {frozen.card.identity}"
        if self.listed:
            methods += f", with {len(genes):,} of its {self.listed:,} genes measured and standardised in this cohort"
        ready = replace(self, table=self.table.loc[genes], clinical=aligned.features[names], methods=f"{methods}.")
        features = ready._features(cohort.expression[genes], file_scaler(cohort, genes))
        features = features.reindex(columns=aligned.features.columns)
        scale = frozen.reference.preparation.scale
        checks = suitability.check(
            frozen, replace(aligned, features=features, scale=scale, harmonised=True), suitability.FLOOR_COVERAGE
        )
        failed = checks[checks["status"] == suitability.FAILED]
        if len(failed) > len(cohort) / 5:
            raise PrognosError(
                f"{len(failed):,} of {len(cohort):,} samples do not suit the model '{self.title}'. "
                f"For one: {failed['finding'].iloc[0]}"
            )
        return replace(ready, clinical=ready.clinical.drop(index=failed["sample"]), cautions=tuple(cautions))

    def _features(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.DataFrame:
        reference = self.frozen.reference.genes
        z = pd.DataFrame(scaler.z_scores(expression), columns=scaler.names).reindex(columns=reference.names)
        genes = pd.DataFrame(z.to_numpy(float) * reference.sd + reference.mean, expression.index, reference.names)
        return pd.concat([genes, self.clinical.reindex(expression.index)], axis=1)

    def values(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.Series:
        risk = pd.Series(self.frozen.model.predict_risk(self._features(expression, scaler)), expression.index)
        return risk.where(expression.index.isin(self.clinical.index))


def is_model(source: Source) -> bool:
    return isinstance(source, FrozenModel) or source in MODEL_FILES or file_name(source).lower().endswith(SUFFIX)


def score_name(source: Source) -> str:
    """The file's stem, made plain, since tables and figures are saved under it."""
    return re.sub(r"[^\w.-]+", "_", file_stem(source).removesuffix(SUFFIX))[:60].strip("._-") or "own"


def _model_score(source: Source, name: str, average_absent: bool) -> ModelScore:
    frozen = load_model(source).parts
    if not isinstance(frozen, FrozenRisk):
        raise PrognosError(f"'{name}' is a frozen signature, which gives classes and no score. Give its gene list.")
    origin = ModelGenes(name, gene_list(frozen.genes), overlap=partial(find_overlap, frozen, source=None))
    table = pd.DataFrame(index=frozen.genes)
    return ModelScore(
        name=name,
        title=name,
        table=table,
        listed=len(table.index),
        origin=origin,
        frozen=frozen,
        average_absent=average_absent,
    )


def own_score(source: Source, average_absent: bool = False) -> Score:
    """From a file, or from a bundled signature or model by its name."""
    name = score_name(source)
    if is_model(source):
        return _model_score(source, name, average_absent)
    signature = read_signature(source)
    return ListScore(name=name, title=signature_title(name), origin=signature, notes=signature.notes)
