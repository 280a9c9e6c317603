"""Each gene's mean, spread and quantiles."""

import numpy as np

# Among fewer patients, one value often holds half of the variance by chance.
_FEWEST_FOR_AN_OUTLIER = 30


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


def outlier_shares(values: np.ndarray, mean: np.ndarray, sd: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Per column, the share of the variance that one value makes up, if that is over half; otherwise 0."""
    farthest = np.fmax(np.fmax.reduce(values) - mean, mean - np.fmin.reduce(values))
    judged = (sd > 0) & (count >= _FEWEST_FOR_AN_OUTLIER)
    shares = np.divide(farthest**2, sd**2 * (count - 1), out=np.zeros(len(sd)), where=judged)
    return np.where(shares > 0.5, shares, 0)


def quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """(shares, columns), of the values present. NumPy's and pandas' loop over the columns when there are gaps."""
    ordered = np.sort(values, axis=0) if len(values) else np.full((1, values.shape[1]), np.nan)
    places = np.outer(shares, np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0))
    below, above = (np.take_along_axis(ordered, to(places).astype(int), 0) for to in (np.floor, np.ceil))
    with np.errstate(invalid="ignore"):
        return np.where(above == below, below, below + (above - below) * (places % 1))


def row_medians(values: np.ndarray) -> np.ndarray:
    return quantiles(values.T, [0.5])[0]
