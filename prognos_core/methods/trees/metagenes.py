"""Metagenes: the first singular factor of each k-means cluster of genes (Pittman 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from prognos_core.stats.components import first_components

_ROUNDS = 10
_THREADS = ThreadpoolController()


def _clusters(z: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each gene's cluster, numbered from the largest to the smallest."""
    profiles = np.array(z.T, np.float32, order="C")
    # Copies of one profile cannot fill two clusters; a random projection tells profiles apart cheaply.
    direction = np.random.default_rng(seed).standard_normal(len(z))
    count = min(count, len(np.unique((direction @ z).round(4))))
    # Several threads would add up the centres in an order that changes from run to run.
    with _THREADS.limit(limits=1, user_api="openmp"), config_context(assume_finite=True):
        means = KMeans(count, init="random", n_init=1, max_iter=_ROUNDS, tol=0, copy_x=False, random_state=seed)
        labels = means.fit(profiles).labels_
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _first_factors(z: np.ndarray, cluster: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's loading and each cluster's squared singular value. Clusters of like size are solved together."""
    sizes, members = np.bincount(cluster), np.argsort(cluster, kind="stable")
    starts, kinds = np.cumsum(sizes) - sizes, np.frexp(sizes**2.0)[1]
    loading, squares = np.zeros(len(cluster)), np.zeros(len(sizes))
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        places = np.arange(sizes[alike].max())
        real = places < sizes[alike, None]
        genes = members.take(starts[alike, None] + places, mode="clip")
        blocks = z.T[genes]
        blocks[~real] = 0
        loadings, squares[alike] = first_components(blocks)
        # The solver's sign is arbitrary. If the loadings cancel, the first gene decides.
        lean, first = loadings.sum(axis=1), loadings[np.arange(len(alike)), (np.abs(loadings) > 1e-9).argmax(axis=1)]
        loading[genes[real]] = (loadings * np.sign(np.where(np.abs(lean) > 1e-9, lean, first))[:, None])[real]
    return loading, squares


@dataclass(frozen=True, eq=False)
class Metagenes:
    """Metagenes from the largest cluster to the smallest. A high score means that the cluster's genes are high.

    Attributes:
        cluster: Per gene, the position of its metagene.
        loading: Per gene, its weight in that metagene. A metagene's squared loadings add up to 1.
        sd: Per metagene, the training SD of its factor, by which scores are divided.
        explained: Per metagene, its share of the variance of its genes.
    """

    cluster: np.ndarray
    loading: np.ndarray
    sd: np.ndarray
    explained: np.ndarray

    @classmethod
    def learn(cls, z: np.ndarray, count: int, seed: int = 0) -> Metagenes:
        """At most `count` metagenes from patients-by-genes z-scores without gaps."""
        if not z.shape[1]:
            return cls(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0))
        cluster = _clusters(z, count, seed)
        loading, squares = _first_factors(z, cluster)
        total = np.bincount(cluster, np.einsum("ij,ij->j", z, z))
        sd = np.sqrt(squares / max(len(z) - 1, 1))
        return cls(cluster, loading, np.where(sd > 0, sd, 1.0), squares / np.where(total > 0, total, 1.0))

    def __len__(self) -> int:
        return len(self.sd)

    @property
    def names(self) -> list[str]:
        return [f"Mg{index + 1}" for index in range(len(self))]

    def members(self, index: int) -> np.ndarray:
        """Positions of one metagene's genes, from the highest loading to the lowest."""
        genes = np.flatnonzero(self.cluster == index)
        return genes[np.argsort(-self.loading[genes], kind="stable")]

    def scores(self, z: np.ndarray) -> np.ndarray:
        """Patients by metagenes, with SD 1 in training. A patient's row depends on no other patient."""
        places = (self.cluster, np.arange(len(self.cluster)))
        weights = sparse.csr_array((self.loading, places), shape=(len(self), len(self.cluster)))
        return (weights @ z.T).T / self.sd
