"""What the training samples looked like, in summary, so that a new one can be compared with them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Preparation
from prognos_core.methods.encoding import GeneScaler

_BACKGROUND_GENES = 1000
_MOST_CODES = 6


def row_medians(values: np.ndarray) -> np.ndarray:
    """NaN for a row of gaps, without NumPy's warning."""
    return pd.DataFrame(values).median(axis=1).to_numpy(float)


@dataclass(frozen=True, eq=False)
class Reference:
    """Attributes:
    genes: The model's genes and a background of others, which shows a change of platform.
    least_coverage: The least share of the model's genes that a training sample had.
    shift: The largest size of a training sample's median z-score.
    nearest, farthest: The range of training samples' median absolute z-score.
    codes: The values of clinical numbers that have only a few, such as a grade.
    """

    preparation: Preparation
    genes: GeneScaler
    least_coverage: float
    shift: float
    nearest: float
    farthest: float
    codes: dict[str, tuple[float, ...]]

    @classmethod
    def learn(
        cls, preparation: Preparation, genes: pd.DataFrame, used: pd.Index, clinical: pd.DataFrame
    ) -> "Reference":
        scaler = GeneScaler.learn(genes if len(used) else genes.iloc[:, :0])
        keep = scaler.names.isin(used)
        keep[:: len(keep) // _BACKGROUND_GENES + 1] = True
        scaler = scaler.take(np.flatnonzero(keep))
        codes = {
            str(name): tuple(np.unique(values.dropna()).tolist())
            for name, values in clinical.select_dtypes("number").items()
            if values.nunique() <= min(_MOST_CODES, values.count() // 4) and not (values.dropna() % 1).any()
        }
        if not len(used):
            return cls(Preparation(), scaler, 1.0, 0.0, 0.0, 0.0, codes)
        z = scaler.z_scores(genes)
        coverage = np.isfinite(z[:, scaler.names.isin(used)]).mean(axis=1).min()
        # A training sample helped to set the means and SDs, so a new one lies further out.
        inflation = (len(z) + 2) / max(len(z) - 2, 1)
        shift, distance = np.nanmax(np.abs(row_medians(z))), row_medians(np.abs(z))
        limits = (coverage, inflation * shift, np.nanmin(distance), inflation * np.nanmax(distance))
        return cls(preparation, scaler, *(round(float(limit), 6) for limit in limits), codes)  # type: ignore[call-arg,arg-type]
