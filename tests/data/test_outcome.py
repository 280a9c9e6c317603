import numpy as np
import pandas as pd
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.methods.catalogue import build_model


def y(first, second):
    return np.rec.fromarrays([first, second])


def test_an_event_may_be_given_as_0_and_1():
    target = Outcome.of(y([1, 0, 1], [5, 0, 12]))
    assert (target.event.tolist(), target.time.tolist()) == ([True, False, True], [5, 0, 12])


@pytest.mark.parametrize(
    ("first", "second"),
    [([5.0, 8.0], [True, False]), ([2, 1], [5, 8]), (["no", "yes"], [5, 8]), ([1, 0], [np.nan, 8]), ([1, 0], [-1, 8])],
)
def test_swapped_fields_other_codings_and_gaps_are_refused(first, second):
    with pytest.raises(PrognosError):
        Outcome.of(y(first, second))


def test_a_subset_keeps_every_part_and_a_model_refuses_what_it_cannot_honour():
    rows = np.arange(40)
    outcome = Survival(
        rows + 2.0, rows % 2 == 0, entry=rows * 1.0, causes=rows % 3, patients=rows // 2, strata=rows % 2
    )
    part = outcome.pinned()[rows[:4]]
    assert [part.entry[3], part.causes[2], part.patients[3], part.strata[1]] == [3, 2, 1, 1]
    assert part.horizon == outcome.horizon
    with pytest.raises(PrognosError, match=r"does not support delayed entry.*, strata"):
        build_model("clinical").fit(pd.DataFrame(index=rows), outcome)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dmfs_event", "1 event (distant metastasis-free survival)"),
        ("e.rfs", "1 event (relapse-free survival)"),
        ("OS_STATUS", "1 event (death)"),
        ("ev_3", "1 event"),
        ("graft loss", "1 event (graft loss)"),
    ],
)
def test_a_reader_meets_an_events_name_but_never_its_columns(name, words):
    columns = ("dmfs_event", "e.rfs", "OS_STATUS", "ev_3")
    outcome = Survival(time=np.array([1.0, 2.0]), event=np.array([True, False]), name=name, columns=columns)
    assert outcome.describe() == words
