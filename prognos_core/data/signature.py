"""Marker genes per class."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError, some

LEAST_COVERAGE = 0.2
FINGERPRINTS = "fingerprints"  # a gene table's column that tells which patients it was derived from


def among(names: pd.Series | pd.Index, genes: pd.Index) -> np.ndarray:
    """As `names.isin(genes)`, which would convert each of the many genes on every call."""
    return genes.unique().get_indexer(names) >= 0


@dataclass(frozen=True, eq=False)
class Signature:
    """A table with the columns gene and class, and perhaps weight and probe.

    `probe` is a second id for the same marker, as in GenePattern's files. `fingerprints` holds the cells of that
    column of its file. `untraced` says that it also came from patients whom those cannot recognise.
    """

    name: str
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()
    untraced: bool = False

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.table["class"]))

    def _keyed(self, genes: pd.Index) -> pd.DataFrame:
        table = self.table
        if "probe" in table and among(table["probe"], genes).sum() >= max(among(table["gene"], genes).sum(), 1):
            table = table.assign(gene=table["probe"])
        return table.drop(columns="probe", errors="ignore").drop_duplicates(["gene", "class"])

    def coverage(self, genes: pd.Index) -> pd.DataFrame:
        """Per class: markers listed, found among `genes`, and the share."""
        table = self._keyed(genes)
        found = pd.Series(among(table["gene"], genes), table.index).groupby(table["class"])
        return found.agg(markers="size", found="sum", share="mean").reset_index()

    def measured(self, genes: pd.Index) -> tuple[int, int]:
        """How many of its genes are among `genes`, and how many it has."""
        listed = self._keyed(genes)["gene"].drop_duplicates()
        return int(among(listed, genes).sum()), len(listed)

    def on(self, genes: pd.Index, least: float = LEAST_COVERAGE) -> Signature:
        """The markers that are among `genes`. Stops if a class keeps less than the share `least`."""
        coverage = self.coverage(genes)
        if ((coverage["share"] < least) | (coverage["found"] == 0)).any():
            rows = coverage[["class", "found", "markers"]].to_numpy()
            raise PrognosError(
                f"Too few markers of '{self.name}' are measured and vary in this cohort "
                f"({some((f'{name}: {found} of {listed}' for name, found, listed in rows), 8)}); "
                f"each class needs {least:.0%}. The signature's ids look like "
                f"{some(self.table['gene'][:3])}, the cohort's like {some(genes[:3]) or 'nothing'}. "
                "If the matrix holds probes, add a probe map (`probe_map`)."
            )
        table = self._keyed(genes)
        return replace(self, table=table[among(table["gene"], genes)].reset_index(drop=True))
