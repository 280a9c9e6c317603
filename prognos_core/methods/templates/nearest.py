"""Nearest template prediction (Hoshida 2010): distances to templates, and their null distribution."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from prognos_core.data.errors import PrognosError
from prognos_core.data.signature import Signature
from prognos_core.runtime.progress import report

Distance = Literal["cosine", "pearson"]

# The null is computed in single precision, so a draw this near counts as equal.
_TIE = 1e-6
# Few enough for the sums of all draws to stay in the processor's cache.
_SAMPLES_AT_ONCE = 64
_MARKERS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Templates:
    """Markers in class order.

    Attributes:
        positions: Each marker's column in the z-scores.
        starts: Where each class's markers begin.
        weights: Magnitudes; the sign comes from the class.
    """

    classes: tuple[str, ...]
    positions: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    distance: Distance = "cosine"

    @classmethod
    def of(cls, signature: Signature, genes: pd.Index, distance: Distance, weighted: bool = True) -> Templates:
        """From a signature whose markers are all among `genes`."""
        classes = signature.classes
        if len(classes) < 2:
            raise PrognosError(
                f"The signature '{signature.name}' has one class, and templates need at least two. "
                "Give each gene a class in a second column."
            )
        table = signature.table.sort_values(["class", "gene"])
        weights = np.ones(len(table))
        if weighted and "weight" in table:
            signs = np.sign(table["weight"]).groupby(table["class"])
            if (signs.max() - signs.min() == 2).any():
                raise PrognosError(
                    f"In '{signature.name}', one class has both positive and negative weights. Each gene must be "
                    "listed under the class in which it is high. Correct the classes, or use `weighted=False`."
                )
            weights = table["weight"].abs().to_numpy(float)
            weights = weights / (weights.max() or 1)
        starts = np.searchsorted(table["class"].to_numpy(), classes)
        return cls(tuple(classes), genes.get_indexer(table["gene"]), starts, weights, distance)

    @property
    def marker_classes(self) -> np.ndarray:
        return np.repeat(np.array(self.classes, object), np.diff(self.starts, append=len(self.positions)))

    def similarity(self, z: np.ndarray) -> np.ndarray:
        """Cosine or correlation with each template, (samples, classes). Gaps are left out."""
        markers = np.arange(len(self.positions))[None]
        return _GeneSets(self, markers, markers.size, np.float64).similarity(z[:, self.positions])[0].T

    def p_values(
        self,
        z: np.ndarray,
        draws: int = 1000,
        seed: int = 0,
        pooled: bool = False,
        stage: str | None = "Drawing random gene sets",
    ) -> np.ndarray:
        """How often random genes come as near to their best template as the markers do to theirs.

        All samples share the draws, so a sample's p does not depend on the others. `pooled` compares with the
        draws' distances to every template instead, as GenePattern does; that rejects too often.
        """
        best = self.similarity(z).max(axis=1)
        genes, marker_gene = np.unique(self.positions, return_inverse=True)
        rng = np.random.default_rng(seed)
        as_near = np.zeros(len(z))
        at_once = max(_MARKERS_AT_ONCE // len(marker_gene), 1)
        for drawn in range(0, draws, at_once):
            count = min(at_once, draws - drawn)
            sets = _GeneSets(self, _draw(z.shape[1], len(genes), count, rng)[:, marker_gene], z.shape[1], np.float32)
            for start in range(0, len(z), _SAMPLES_AT_ONCE):
                if stage:
                    report(stage, drawn * len(z) + start * count, draws * len(z))
                block = slice(start, start + _SAMPLES_AT_ONCE)
                near = sets.similarity(z[block]) >= best[block] - _TIE
                as_near[block] += (near.mean(axis=1) if pooled else near.any(axis=1)).sum(axis=0)
        return np.where(np.isnan(best), np.nan, (1 + as_near) / (draws + 1))


def _draw(genes: int, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` sets of `size` distinct genes, cut from as few shuffles as possible."""
    each = genes // size
    shuffles = [rng.permutation(genes)[: each * size] for _ in range(-(-count // each))]
    return np.concatenate(shuffles).astype(np.int32).reshape(-1, size)[:count]


class _GeneSets:
    """Sets of genes that stand in for the markers. Sums over them are sparse products."""

    def __init__(self, templates: Templates, sets: np.ndarray, genes: int, dtype: type) -> None:
        self._templates, self._sets, self._genes, self._dtype = templates, sets, genes, dtype
        self._matrices: dict[int, sparse.csc_array] = {}
        count = len(templates.classes)
        self._signs: np.ndarray = (2 * np.eye(2) - 1 if count == 2 else np.eye(count)).astype(dtype)
        self._rows = np.r_[(np.arange(len(sets))[:, None] * sets.shape[1] + templates.starts).ravel(), sets.size]

    def _class_sums(self, values: np.ndarray | None, power: int) -> np.ndarray:
        """Sum of weight^power * value over each class's genes: (sets, classes, samples). None means all ones."""
        weights = (self._templates.weights**power).astype(self._dtype)
        if values is None:
            return np.add.reduceat(weights, self._templates.starts)[None, :, None]
        if power not in self._matrices:
            entries = np.tile(weights, len(self._sets)), self._sets.ravel(), self._rows.astype(np.int32)
            # By column, a product streams through the genes once instead of jumping about in them.
            self._matrices[power] = sparse.csr_array(entries, shape=(len(self._rows) - 1, self._genes)).tocsc()
        return (self._matrices[power] @ values).reshape(len(self._sets), len(self._signs), -1)

    def similarity(self, z: np.ndarray) -> np.ndarray:
        """(sets, classes, samples). Both the template and the sample are multiplied by the weights."""
        values: np.ndarray = np.array(z.T, dtype=self._dtype, order="C")
        gaps = np.isnan(values)
        present: np.ndarray | None = None
        if gaps.any():
            values[gaps] = 0
            present = (~gaps).astype(self._dtype)
        product = self._signs @ self._class_sums(values, 2)
        plain_sums = self._class_sums(values, 1) if self._templates.distance == "pearson" else None
        sample_square = self._class_sums(np.square(values, out=values), 2).sum(axis=1, keepdims=True)
        template_square = self._signs**2 @ self._class_sums(present, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            if plain_sums is not None:
                count = self._class_sums(present, 0).sum(axis=1, keepdims=True)
                sample_sum = plain_sums.sum(axis=1, keepdims=True)
                template_sum = self._signs @ self._class_sums(present, 1)
                product = product - sample_sum * template_sum / count
                sample_square = sample_square - sample_sum**2 / count
                template_square = template_square - template_sum**2 / count
            scale = np.sqrt(sample_square * template_square)
            return np.where(scale > 1e-12, product / scale, np.nan)
