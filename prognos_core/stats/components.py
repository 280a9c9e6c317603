"""Leading principal components, from the smaller of a matrix's two cross-products."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

# From this size on, Lanczos's iteration finds a single component several times faster than a direct solver.
_LANCZOS_FROM = 250


def leading_components(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit loadings (columns, components) and squared singular values, smallest first, of centred columns.

    Components without variance are left out. Their signs are arbitrary.
    """
    wide = x.shape[1] > len(x)
    product = x @ x.T if wide else x.T @ x
    size = len(product)
    if count == 1 and size >= _LANCZOS_FROM and product.any():
        squares, vectors = eigsh(product, 1, which="LA", v0=np.random.default_rng(0).normal(size=size), tol=1e-12)
    else:
        squares, vectors = eigh(product, subset_by_index=(max(size - count, 0), size - 1), check_finite=False)
    keep = squares > max(1e-9, 100 * np.finfo(squares.dtype).eps) * max(squares[-1], 0)
    squares, vectors = squares[keep], vectors[:, keep]
    return x.T @ (vectors / np.sqrt(squares)) if wide else vectors, squares
