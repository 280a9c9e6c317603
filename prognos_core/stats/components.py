"""Leading principal components, from the smaller of a matrix's two cross-products."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

# From this size on, Lanczos's iteration finds a single component several times faster than a direct solver.
_LANCZOS_FROM = 250
# Components that this many leave mixed are equal to nine digits, and any mixture of them will do.
_MOST_SQUARINGS = 34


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


def first_components(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a stack of (variables, patients), each one's first unit loadings and squared singular value, or zeros.

    A cross-product that is squared again and again is left with its first component alone. For many small matrices
    that takes a tenth of the time of LAPACK's solvers.
    """
    wide, turned = blocks.shape[1] > blocks.shape[2], blocks.swapaxes(1, 2)
    power = turned @ blocks if wide else blocks @ turned
    for squarings in range(_MOST_SQUARINGS):
        trace = np.einsum("kii->k", power)
        if squarings and ((trace > 1 - 1e-7) | (trace == 0)).all():
            break
        power /= np.where(trace > 0, trace, 1)[:, None, None]
        power = power @ power
    vectors = power[np.arange(len(power)), np.einsum("kii->ki", power).argmax(axis=1)]
    loadings = np.matvec(blocks, vectors) if wide else vectors
    loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-300)
    return loadings, (np.vecmat(loadings, blocks) ** 2).sum(axis=1)
