"""A frozen score beside published ones, or the user's own, in one cohort."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from prognos_core.analyses.across.external_measures import FEWEST_EVENTS, Row, Scored, rows_table, scores_of, uncut
from prognos_core.analyses.circularity import Independence, refuse_untraced
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.as_models import described
from prognos_core.analyses.rivals.score import Score
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError


def _rows(patients: Scored, rival: pd.Series) -> Iterator[Row]:
    mine, theirs = patients.score, (rival / rival.std()).rename("(the rival's score)")
    clinical = [values for values in patients.adjusters if values.name != rival.name]
    yield from patients.ratio("rival_ratio", theirs, *clinical)
    yield from patients.ratio("mine_beside", mine, theirs, *clinical)
    yield from patients.ratio("rival_beside", theirs, mine, *clinical)
    unknown = np.full(len(mine), np.nan)
    outputs = {"mine": uncut(mine.to_numpy(), unknown), "theirs": uncut(theirs.to_numpy(), unknown)}
    scores = scores_of(outputs, mine.index, patients.target)
    yield patients.row("rival_c", scores.metric().loc["theirs"])
    yield patients.row("lead", scores.difference("theirs").loc["mine"])
    yield patients.row("correlation", [mine.corr(theirs), np.nan, np.nan])


def _against(cohort: Cohort, patients: Scored, score: Score) -> Numbers:
    """In the patients that it can score, and was not derived from."""
    values, own, checked = score.of(cohort), np.zeros(len(cohort), bool), False
    if score.origin is not None:
        if not (check := Independence.of(score.origin, cohort)).testable:
            raise PrognosError("It was derived from these patients.")
        own, checked = check.found, check.checked
    values = values.mask(own)[patients.score.index]
    known = values.notna().to_numpy()
    if patients.target[known].rarer[0] < FEWEST_EVENTS or not values.std() > 0:
        raise PrognosError("Too few patients with an event have that score.")
    table = rows_table(_rows(patients[known], values[known])).assign(rival=score.name)
    return described([score])[0] | {"table": table, "derived_from": int(own.sum()), "checked": checked}


def measure_rivals(cohort: Cohort, given: Cohort, patients: Scored, scores: Sequence[Score]) -> Numbers:
    """A rival that cannot be judged here is listed with the reason, and stops nothing else."""
    rivals, unscored = [], {}
    for score in scores:
        try:
            if score.origin is not None:
                refuse_untraced(score.origin, given)
            rivals.append(_against(cohort, patients, score.on(cohort)))
        except PrognosError as error:
            unscored[score.title] = str(error)
    return {"rivals": rivals, "unscored": unscored}
