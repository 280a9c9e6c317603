"""Each gene's mean and spread, without a copy of the matrix."""

import numpy as np


def gene_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per column: mean, SD (n - 1) and count of the values present. The SD of a constant is exactly 0."""
    mean, sd, count = (np.zeros(values.shape[1]) for _ in range(3))
    width = max(100_000 // max(len(values), 1), 64)
    for start in range(0, values.shape[1], width):
        columns = slice(start, start + width)
        block = values[:, columns]
        total = block.sum(axis=0)
        count[columns], present = len(block), None
        if np.isnan(total).any():
            present = ~np.isnan(block)
            block, count[columns] = np.where(present, block, 0), np.count_nonzero(present, axis=0)
            total = block.sum(axis=0)
        mean[columns] = total / np.maximum(count[columns], 1)
        centred = block - mean[columns]
        if present is not None:
            centred *= present
        sd[columns] = np.sqrt(np.einsum("ij,ij->j", centred, centred) / np.maximum(count[columns] - 1, 1))
    sd[sd <= 1e-12 * np.abs(mean)] = 0
    return mean, sd, count
