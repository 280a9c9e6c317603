"""X and y as scikit-learn's tools hand them to a model."""

import traceback
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, column_or_1d

from prognos_core.data.errors import PrognosError


def as_table(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))


def two_labels(y: Any) -> np.ndarray:
    labels = column_or_1d(y, warn=True)
    assert_all_finite(labels, input_name="y")
    if (kind := type_of_target(labels, input_name="y", raise_unknown=True)) != "binary":
        raise PrognosError(
            f"Only binary classification is supported, and y is {kind}. Give one class against the rest, or for "
            "survival a structured (event, time) array."
        )
    return labels


def splitting_survival() -> bool:
    """Whether scikit-learn is calling with a survival `y` in hand.

    For `cv=3` it asks if a model is a classifier, and does not show it `y`. A yes stratifies classes, as they need,
    but fails on (event, time) pairs. One model takes both, so the answer is read from the caller.
    """
    frames = (frame for frame, _ in traceback.walk_stack(None))
    ys = (frame.f_locals.get("y") for frame in frames if frame.f_globals.get("__name__", "").startswith("sklearn."))
    return any(isinstance(y, np.ndarray) and y.dtype.names for y in ys)
