"""From a model's score and clinical terms to the hazards of the event and of the one that competes with it."""

import numpy as np

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.regression.cause_specific import CauseSpecific, Hazard, time_grid

# Per SD. Weaker than the clinical model's, since age often has a very large effect on death from other causes.
_PENALTY = 2.0
SCORE_PENALTY = 0.25


def _causes(target: Outcome) -> tuple[Survival, Survival, np.ndarray]:
    assert isinstance(target, Survival)
    return Survival(target.time, target.event), Survival(target.time, target.competed), time_grid(target)


def hazards_of_terms(clinical: np.ndarray, target: Outcome, penalty: float) -> CauseSpecific:
    """For the clinical model: each hazard has a slope for each term, and none for the score."""
    event, other, grid = _causes(target)
    x = np.column_stack([np.zeros(len(clinical)), clinical])
    terms = np.eye(x.shape[1])
    return CauseSpecific(
        grid, Hazard.fit(x, terms, event, penalty, grid), Hazard.fit(x, terms, other, min(penalty, _PENALTY), grid)
    )


def hazards_of_score(scores: np.ndarray, clinical: np.ndarray, target: Outcome, ranks: bool) -> CauseSpecific:
    """The competing hazard rests on the held-out score and the terms, and the event's on the score and that hazard.

    The score ranks by incidence, so it is lower where the competing event is likely. The second slope takes that out
    again. A score that `ranks` nobody, or the wrong way round, gets no slope.
    """
    event, other, grid = _causes(target)
    x = np.column_stack([scores * ranks, clinical])
    each = np.eye(x.shape[1])
    competing = Hazard.fit(x, each, other, _PENALTY, grid)
    terms = np.column_stack([each[0], competing.slopes * (clinical.shape[1] > 0)]) * ranks
    return CauseSpecific(grid, Hazard.fit(x, terms, event, np.array([SCORE_PENALTY, _PENALTY]), grid), competing)
