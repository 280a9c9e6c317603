"""Preprocessing that is learned from training patients and then applied to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.moments import gene_moments
from prognos_core.stats.regression.variables import Variable, as_numbers
from prognos_core.stats.screens import top
from prognos_core.validation.reuse import reusable

MOST_GAPS = 0.5

genes_of = reusable(gene_table)


@lru_cache(2)
def _name_order(names: tuple[str, ...]) -> np.ndarray:
    """Every split of a cohort has the same genes, and sorting text is slow."""
    return pd.Index(names).argsort()


@dataclass(frozen=True, eq=False)
class GeneScaler:
    """The genes that are kept, in name order, with their training means and SDs."""

    names: pd.Index
    mean: np.ndarray
    sd: np.ndarray

    @staticmethod
    def learn(genes: pd.DataFrame, most_variable: int | None = None) -> GeneScaler:
        """Drops constant genes and those missing in over half of the patients."""
        return _usable(genes) if most_variable is None else _most_variable(_usable(genes), most_variable)

    @classmethod
    def usable(cls, names: pd.Index, mean: np.ndarray, sd: np.ndarray, count: np.ndarray, samples: int) -> GeneScaler:
        keep = np.flatnonzero((sd > 0) & (count >= samples * (1 - MOST_GAPS)))
        if not names.is_monotonic_increasing:
            order = _name_order(tuple(names.to_numpy()))
            keep = order[np.isin(order, keep, kind="table")]
        return cls(names[keep], mean[keep], sd[keep])

    def take(self, positions: np.ndarray) -> GeneScaler:
        return GeneScaler(self.names[positions], self.mean[positions], self.sd[positions])

    def z_scores(self, genes: pd.DataFrame) -> np.ndarray:
        """Patients by kept genes, with NaN for gaps and for genes that are absent."""
        if genes.shape[1] == 0:
            return np.full((len(genes), len(self.names)), np.nan)
        if genes.columns.equals(self.names):
            values = np.subtract(as_numbers(genes), self.mean, order="F")
        else:
            positions = genes.columns.get_indexer(self.names)
            values = as_numbers(genes)[:, positions]
            values -= np.where(positions < 0, np.nan, self.mean)
        values /= self.sd
        return values


@reusable
def _usable(genes: pd.DataFrame) -> GeneScaler:
    return GeneScaler.usable(genes.columns, *gene_moments(as_numbers(genes)), len(genes))


@reusable
def _most_variable(scaler: GeneScaler, count: int) -> GeneScaler:
    return scaler.take(np.sort(top(scaler.sd.astype(np.float32), count))) if count < len(scaler.sd) else scaler


@reusable
def filled_z_scores(scaler: GeneScaler, genes: pd.DataFrame) -> np.ndarray:
    """With the training mean, 0, in the gaps."""
    values = scaler.z_scores(genes)
    if np.isnan(values.sum()):
        values[np.isnan(values)] = 0
    values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False)
class Design:
    """Patients as numbers.

    Attributes:
        genes: z-scores, with the training mean (0) in gaps.
        clinical: Regression columns, standardised and filled likewise.
        codes: One column per clinical variable, as `Variable.codes` gives it, with NaN in gaps.
    """

    genes: np.ndarray
    clinical: np.ndarray
    codes: np.ndarray
    encoder: Encoder

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, rows: np.ndarray) -> Design:
        # The genes lie column by column, and picking within each is several times faster than across them.
        genes = self.genes.T.take(np.arange(len(self))[rows], 1).T if self.genes.flags.fnc else self.genes[rows]
        return Design(genes, self.clinical[rows], self.codes[rows], self.encoder)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a table of genes and clinical columns into a `Design`."""

    genes: GeneScaler
    variables: tuple[Variable, ...]
    terms: tuple[str, ...]
    term_mean: np.ndarray
    term_sd: np.ndarray

    @classmethod
    def learn(cls, genes: GeneScaler, clinical: pd.DataFrame) -> Encoder:
        variables = tuple(Variable.learn(clinical[name]) for name in clinical)
        unscaled = cls(genes, variables, (), np.zeros(0), np.ones(0))
        terms, values = unscaled._terms(unscaled._codes(clinical))
        mean, sd, _ = gene_moments(values)
        return replace(unscaled, terms=terms, term_mean=mean, term_sd=np.where(sd > 0, sd, np.inf))

    def transform(self, X: pd.DataFrame, clinical: Sequence[str]) -> Design:
        present = tuple(name for name in clinical if name in X.columns)
        genes = filled_z_scores(self.genes, genes_of(X, present)) if len(self.genes.names) else np.empty((len(X), 0))
        codes = self._codes(X)
        terms = np.nan_to_num((self._terms(codes)[1] - self.term_mean) / self.term_sd)
        return Design(genes, terms, codes, self)

    def _codes(self, table: pd.DataFrame) -> np.ndarray:
        if absent := [variable.name for variable in self.variables if variable.name not in table.columns]:
            raise PrognosError(f"The model needs the clinical columns {some(absent)}. Add them to the table.")
        codes = [variable.codes(table[variable.name]) for variable in self.variables]
        return np.array(codes).reshape(len(codes), len(table)).T

    def _terms(self, codes: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
        terms: dict[str, np.ndarray] = {}
        for variable, values in zip(self.variables, codes.T, strict=True):
            terms |= variable.columns(values)
        return tuple(terms), np.array(list(terms.values())).reshape(len(terms), len(codes)).T
