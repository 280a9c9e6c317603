"""Links between genes."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from prognos_core.data.paths import ASSETS

_FILES = {"string": "ppi_string.tsv.gz", "pathwaycommons": "tf_pathwaycommons.tsv.gz", "trrust": "tf_trrust.tsv.gz"}


@dataclass(frozen=True, eq=False)
class Network:
    """Edges as pairs of positions in `genes`. If `directed`, the first of a pair regulates the second."""

    name: str
    genes: pd.Index
    edges: np.ndarray
    directed: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def from_pairs(cls, name: str, sources: object, targets: object, directed: bool = False) -> Network:
        """From two sequences of gene names. Loops and repeated pairs are dropped."""
        codes, genes = pd.factorize(np.concatenate([np.asarray(sources), np.asarray(targets)]), sort=True)
        first, second = codes.reshape(2, -1) if directed else np.sort(codes.reshape(2, -1), axis=0)
        keys = np.unique((first * len(genes) + second)[first != second])
        return cls(name, pd.Index(genes), np.column_stack(np.divmod(keys, len(genes))), directed)

    def __deepcopy__(self, memo: dict[int, object]) -> Network:
        # scikit-learn's clone copies every parameter; an immutable value needs no copy.
        return self

    @cached_property
    def _names(self) -> pd.Index:
        # A cohort's genes are Python strings. To look those up, pandas would convert and hash Arrow's anew each time.
        return self.genes.astype(object)

    def positions(self, genes: pd.Index) -> np.ndarray:
        """Where each gene is in the network, or -1."""
        return self._names.get_indexer(genes.astype(object))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """Symmetric, 0/1, without loops."""
        size = len(self.genes)
        one_way = sparse.coo_array((np.ones(len(self.edges)), tuple(self.edges.T)), shape=(size, size))
        return ((one_way + one_way.T) > 0).astype(float).tocsr()

    @cached_property
    def degree(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def transition(self) -> sparse.csr_array:
        """One step of a random walk: the adjacency with each column divided by its degree."""
        return (self.adjacency @ sparse.diags_array(1 / np.maximum(self.degree, 1))).tocsr().sorted_indices()

    @cached_property
    def components(self) -> np.ndarray:
        """For each gene, the number of its connected component."""
        return sparse.csgraph.connected_components(self.adjacency, directed=False)[1]

    @property
    def regulators(self) -> pd.Index:
        return self.genes[np.unique(self.edges[:, 0])] if self.directed else self.genes[:0]


@cache
def bundled_network(name: str) -> Network:
    table = pd.read_csv(ASSETS / "networks" / _FILES[name], sep="\t", keep_default_na=False)
    return Network.from_pairs(name, table["source"], table["target"], directed=name != "string")
