"""Modules: averages of co-expressed genes, which are less noisy than their members."""

import numpy as np
from scipy import sparse

_MODULE_GENES, _MOST_MODULES = 25, 400


def module_loadings(genes: np.ndarray) -> sparse.csr_array:
    """(modules, genes), of centred genes. A module grows from every tenth gene, and has SD 1. They may overlap."""
    modules, size = genes[:, :: max(10, genes.shape[1] // _MOST_MODULES)], min(_MODULE_GENES, genes.shape[1])
    for _ in range(2):
        likeness = modules.T @ genes
        strength = np.abs(likeness)
        near = np.flatnonzero(strength >= np.partition(strength, -size, axis=1)[:, [-size]])
        loadings = sparse.csr_array((likeness.take(near), np.divmod(near, genes.shape[1])), likeness.shape)
        modules = genes @ loadings.T
        spread = modules.std(axis=0) + 1e-12
        modules /= spread
    return sparse.diags_array(1 / spread, format="csr") @ loadings
