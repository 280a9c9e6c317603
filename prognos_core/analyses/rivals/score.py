"""A fixed score: a number for each patient that was not learned from this cohort's outcomes."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.signature import Signature
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.clinical.follow_up import is_follow_up, is_outcome
from prognos_core.readers.clinical.subgroups import moments_of
from prognos_core.readers.genes.published_scores import PUBLISHED, RESEARCH_VERSION, score_table
from prognos_core.readers.genes.signature import read_signature
from prognos_core.stats import gene_scores

FEWEST_SAMPLES = 10


def samples_in_file(cohort: Cohort) -> int:
    return len(cohort) if cohort.whole is None or cohort.whole.empty else int(cohort.whole["count"].max())


def file_scaler(cohort: Cohort, genes: pd.Index) -> GeneScaler:
    """Of those of these genes that vary, over the whole file: no filter or subgroup may change a patient's score."""
    genes = genes.intersection(cohort.genes)
    moments = moments_of(cohort.expression[genes]) if cohort.whole is None else cohort.whole.loc[genes]
    mean, sd, count = moments[["mean", "sd", "count"]].to_numpy().T
    return GeneScaler.usable(genes, mean, sd, count, samples_in_file(cohort))


@dataclass(frozen=True, eq=False, kw_only=True)
class Score:
    """Higher is a higher risk.

    Attributes:
        name: For settings and saved tables. `title` is for readers.
        table: By gene, whatever its rule needs. After `on`, only the measured genes.
        listed: How many genes it has in all.
        origin: Tells which patients it was derived from; None if from none, or if nothing can tell.
    """

    name: str
    title: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    listed: int = 0
    origin: Signature | None = None
    methods: str = ""
    citation: str = ""
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def genes(self) -> pd.Index:
        return self.table.index

    def on(self, cohort: Cohort) -> Self:
        """Ready for this cohort and its subgroups, or refused with the remedy."""
        raise NotImplementedError

    def values(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.Series:
        """By sample, with genes standardised by `scaler`. NaN for a patient who cannot be scored."""
        raise NotImplementedError

    def of(self, cohort: Cohort) -> pd.Series:
        """After `on`: each patient's score, standardised on the whole file."""
        return self.values(cohort.expression[self.genes], file_scaler(cohort, self.genes)).rename(self.name)

    def measured(self, cohort: Cohort, least: float) -> GeneScaler:
        """Its genes that are measured and vary, if they are the share `least` or more."""
        if (samples := samples_in_file(cohort)) < FEWEST_SAMPLES:
            raise PrognosError(
                f"'{self.title}' compares each patient with the others in the file, which has only {samples:.0f}. "
                f"Load at least {FEWEST_SAMPLES} samples that were measured alike."
            )
        scaler = file_scaler(cohort, self.genes)
        if len(scaler.names) < (needed := max(int(np.ceil(least * self.listed)), 1)):
            raise PrognosError(
                f"Only {len(scaler.names):,} of the {self.listed:,} genes of '{self.title}' are measured and vary in "
                f"this cohort, and it needs {needed:,}. Missing are {some(self.genes.difference(scaler.names), 5)}. "
                "Load the matrix before any gene filter, add a probe map (`probe_map`) if it holds probes, or leave "
                "this score out."
            )
        return scaler

    def __sklearn_clone__(self) -> Self:
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneScore(Score):
    rule: gene_scores.Rule = gene_scores.weighted_mean
    words: str = ""
    standardised: bool = True
    least: float = 0.0

    def on(self, cohort: Cohort) -> Self:
        scaler = self.measured(cohort, self.least)
        ratios = gene_scores.are_log_ratios(scaler.mean, scaler.sd)
        scale = "z-scores" if self.standardised else "log ratios" if ratios else "centred values"
        methods = f"“{self.title}” was {self.words} the {scale} of {len(scaler.names):,} of its {self.listed:,} genes."
        return replace(self, table=self.table.loc[scaler.names], methods=methods)

    def values(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.Series:
        if not len(scaler.names):
            return pd.Series(np.nan, expression.index)
        values = expression[scaler.names].to_numpy(float)
        if self.standardised or not gene_scores.are_log_ratios(scaler.mean, scaler.sd):
            values = (values - scaler.mean) / (scaler.sd if self.standardised else 1)
        values = pd.DataFrame(values, expression.index, scaler.names)
        score = self.rule(values, self.table.loc[scaler.names])
        return score.where(np.isfinite(score) & (values.count(axis=1) >= len(self.genes) / 2))


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnScore(Score):
    """A score that was computed elsewhere, as a clinical column."""

    column: pd.Series = field(default_factory=pd.Series)

    def on(self, cohort: Cohort) -> Self:
        values = cohort.column(self.name)
        name = str(values.name)
        if is_outcome(cohort, values) or (name not in cohort.covariates and is_follow_up(cohort, values)):
            raise PrognosError(f"The column '{name}' looks like an endpoint. Choose a score that was known beforehand.")
        if values.dtype == "category":
            if not values.cat.ordered:
                raise PrognosError(f"The column '{name}' has no order. Code it as numbers, higher for a higher risk.")
            values = values.cat.codes.where(values.notna()).astype(float)
        methods = f"“{name}” was a clinical column, with higher values taken as a higher risk."
        caution = f"The figures for '{name}' hold only if it was not fitted to these patients' outcomes."
        return replace(self, name=name, title=name, column=values, methods=methods, cautions=(caution,))

    def values(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.Series:
        return self.column.reindex(expression.index)


def published_score(name: str) -> GeneScore:
    record = PUBLISHED[name]
    table, rule = score_table(record.file), getattr(gene_scores, record.rule)
    if rule is gene_scores.subtype_blend:
        rule = partial(rule, weights=score_table("pam50_ror_s_weights")["weight"])
    origin, notes = None, [RESEARCH_VERSION]
    if record.patients:
        prints = read_signature(record.fingerprints).fingerprints if record.fingerprints else ()
        origin = Signature(record.title, gene_list(table.index), (), prints, record.untraced)
        notes.append(f"“{record.title}” was derived from {record.patients}.")
    return GeneScore(
        name=name,
        title=record.title,
        table=table,
        listed=len(table),
        origin=origin,
        citation=record.citation,
        notes=tuple(notes),
        rule=rule,
        words=record.words,
        standardised=record.standardised,
        least=record.least,
    )


def gene_list(genes: pd.Index) -> pd.DataFrame:
    """As the table of a signature of one class."""
    return pd.DataFrame({"gene": genes, "class": "score"})
