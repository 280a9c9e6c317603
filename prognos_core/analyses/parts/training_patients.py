"""Which of these patients did a frozen model learn from, and can that be told?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.analyses.cohort.description import population
from prognos_core.analyses.overlap import Overlap, shared_patients
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.moments import gene_moments
from prognos_core.data.outcome import Survival
from prognos_core.data.sources.source import Source
from prognos_core.frozen.applying import in_model_unit
from prognos_core.frozen.card import Card, with_event_name
from prognos_core.frozen.model import Frozen, FrozenRisk, all_prints
from prognos_core.readers.cohort import load_cohort, load_expression
from prognos_core.readers.examples import EXAMPLES
from prognos_core.stats.samples.fingerprints import ENOUGH_GENES

# In standard errors. The typical gap between the means of two cohorts of different patients is about 1.
_SAME_MEANS = 0.4
_BY_CHANCE = 1e-6
# Few events can be free of ties even in whole months.
_LEAST_CHANCE = 0.3


def _mean_gaps(frozen: Frozen, cohort: Cohort) -> np.ndarray:
    """How far some genes' means are from those that the model keeps, in SDs."""
    genes = frozen.reference.genes
    shared = genes.names.intersection(cohort.genes)[:200]
    own = genes.take(genes.names.get_indexer(shared))
    return np.abs(gene_moments(cohort.expression[shared].to_numpy())[0] - own.mean) / own.sd


def _fits_card(card: Card, cohort: Cohort) -> bool:
    """Whether the card describes exactly these patients, in as many of its variables as they have."""
    if len(cohort) != card.patients:
        return False
    if isinstance(outcome := cohort.outcome, Survival) and outcome.unit:
        cohort = replace(cohort, outcome=in_model_unit(outcome, card))
    names = tuple(name for name in dict.fromkeys(row[0] for row in card.population) if name in cohort.clinical)
    own = with_event_name(population(cohort, names), card.endpoint)
    return len(own) > 2 and set(own) <= set(card.population)


def is_training_cohort(frozen: Frozen, cohort: Cohort) -> bool:
    """Whether these are the very patients of its training or a recalibration, by the summaries that it keeps."""
    if frozen.card.source and any(_fits_card(card, cohort) for card in frozen.card.lineage()):
        return True
    if len(gaps := _mean_gaps(frozen, cohort)):
        return any(len(cohort) == card.patients for card in frozen.card.lineage()) and bool(gaps.max() < 1e-5)
    return not len(frozen.reference.genes.names) and _fits_card(frozen.card, cohort)


def _repeat_chance(distinct: int, events: int) -> float:
    """At most how often a further event would fall on a time already seen, by Good and Turing's estimate."""
    return min(2 * (1 - distinct / events), 1)


def _is_part_of_training(frozen: Frozen, cohort: Cohort) -> bool:
    """By the event times that the file keeps. Coarse ones, such as whole months, say nothing.

    Raises:
        PrognosError: If it holds the whole training cohort and more.
    """
    card, outcome = frozen.card, cohort.outcome
    if not (isinstance(frozen, FrozenRisk) and isinstance(outcome, Survival) and outcome.event.any() and card.events):
        return False
    if (baseline := (frozen.clinical.calibration_ or frozen.clinical.regression_).baseline) is None:
        return False
    times = (in_model_unit(outcome, card) if outcome.unit else outcome).time[outcome.event]
    theirs, own = set(baseline.time[1:].round(6)), set(times.round(6))
    chance = max(_repeat_chance(len(theirs), card.events), _repeat_chance(len(own), len(times)), _LEAST_CHANCE)
    if chance ** len(own & theirs) > _BY_CHANCE:
        return False
    if theirs < own:
        raise PrognosError(
            f"Going by the times of its events, this cohort includes the {card.patients:,} patients that the model "
            "learned from. The model file cannot say who they are, so keep only the others (`where`)."
        )
    return own <= theirs


def _training(frozen: Frozen, card: Card, source: Source | None) -> tuple[Cohort | None, bool]:
    """The card's cohort if it is at hand, and whether it is the right one. An example needs no one to name it."""
    if card.example in EXAMPLES and source in (None, card.example):
        return load_cohort(example=card.example, where=card.subgroup), True
    if source is None:
        return None, False
    named = load_cohort(example=source) if isinstance(source, str) and source in EXAMPLES else load_expression(source)
    gaps, count = _mean_gaps(frozen, named), card.patients
    return named, len(named) >= count and len(gaps) > 0 and bool(np.median(gaps) < _SAME_MEANS / count**0.5)


def find_overlap(frozen: Frozen, cohort: Cohort, source: Source | None) -> Overlap:
    """By the file's fingerprints, and by ids and expression where a cohort that it learned from is at hand.

    A recalibrated model has learned from several. `source` names the first, on which it was trained.
    """
    found, checked, pairs = np.full(len(cohort), is_training_cohort(frozen, cohort)), True, []
    for card, prints in zip(frozen.card.lineage(), all_prints(frozen), strict=True):
        if (recognised := prints.find(cohort.expression) if prints else None) is not None:
            found |= recognised
        training, genuine = _training(frozen, card, None if card.source else source)
        if training is not None:
            pairs.append(shared_patients(cohort, training))
            found |= cohort.samples.isin(pairs[-1]["first"])
            genuine &= len(cohort.genes.intersection(training.genes)) >= ENOUGH_GENES
        checked &= recognised is not None or genuine
    if not (checked or found.any()) and _is_part_of_training(frozen, cohort):
        found[:] = True
    for borrowed in (prints.find(cohort.expression) for prints in frozen.borrowed_prints):
        checked &= borrowed is not None
        found |= False if borrowed is None else borrowed
    return Overlap(found, checked, pd.concat(pairs, ignore_index=True) if pairs else None)
