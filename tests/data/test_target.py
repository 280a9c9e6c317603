import numpy as np
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Target


def y(first, second):
    return np.rec.fromarrays([first, second])


def test_an_event_may_be_given_as_0_and_1():
    target = Target.of(y([1, 0, 1], [5, 0, 12]))
    assert (target.event.tolist(), target.time.tolist()) == ([True, False, True], [5, 0, 12])


@pytest.mark.parametrize(
    ("first", "second"),
    [([5.0, 8.0], [True, False]), ([2, 1], [5, 8]), (["no", "yes"], [5, 8]), ([1, 0], [np.nan, 8]), ([1, 0], [-1, 8])],
)
def test_swapped_fields_other_codings_and_gaps_are_refused(first, second):
    with pytest.raises(PrognosError):
        Target.of(y(first, second))
