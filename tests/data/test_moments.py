import numpy as np
import pandas as pd
import pytest

from prognos_core.data.moments import quantiles


@pytest.mark.parametrize("patients", [0, 1, 2, 17])
def test_quantiles_are_those_of_pandas_through_gaps(patients):
    rng = np.random.default_rng(patients)
    values = np.where(rng.random((patients, 12)) < np.linspace(0, 1, 12), np.nan, rng.normal(size=(patients, 12)))
    shares = [0, 0.4, 0.5, 1]
    np.testing.assert_allclose(quantiles(values, shares), pd.DataFrame(values).quantile(shares), atol=1e-14)
