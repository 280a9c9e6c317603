"""Which model predicts best, and can the data tell?"""

from typing import Any

import numpy as np
import pandas as pd

from prognos_core.analyses.borrowing.lenders import BorrowSettings, borrow
from prognos_core.analyses.parts.gene_evidence import gene_evidence
from prognos_core.analyses.parts.modelling import MODEL_LABELS, model_names
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.as_models import RivalSettings, models_and_scores
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.methods.catalogue import MODELS
from prognos_core.methods.templates.model import TemplateModel
from prognos_core.runtime.progress import foresee, preview
from prognos_core.runtime.remarks import remark
from prognos_core.runtime.settings import setting
from prognos_core.stats.screens import false_discovery_rate
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores

COMPARATORS = ("cart", "voting", "svm", "knn")


class CompareSettings(BorrowSettings, RivalSettings):
    models: tuple[str, ...] = setting(
        ("clinical", "random", "ridge", "ntp", "netrank", "prevalidated", "trees", "consensus"),
        "Models",
        "The models to compare; clinical is always among them.",
        labels=MODEL_LABELS,
        main=True,
        options=model_names,
    )

    def chosen_models(self) -> tuple[str, ...]:
        return ("clinical", *self.models)


def leaderboard(scores: Scores) -> pd.DataFrame:
    """Best first, with the paired difference from clinical-only."""
    board = scores.metric().join(scores.difference("clinical").add_prefix("gain_"))
    board = board.rename(columns={"estimate": scores.primary, "gain_estimate": "gain"})
    board["brier"] = scores.metric("brier")["estimate"]
    return board.dropna(subset=scores.primary).sort_values(scores.primary, ascending=False, kind="stable").reset_index()


def _clearly_above(scores: Scores, reference: str, comparisons: int) -> pd.Series:
    """Whether each model beats the reference, by intervals widened for the number of comparisons (Bonferroni)."""
    return scores.difference(reference, level=1 - 0.05 / max(comparisons, 1))["low"] > 0


def clear_gains(scores: Scores) -> list[str]:
    """The models that clearly beat clinical-only, best first."""
    ranked = list(leaderboard(scores)["model"])
    above = _clearly_above(scores, "clinical", len(ranked) - 1)
    return [model for model in ranked if above.get(model, False)]


def _template_p(model: Any, test: pd.DataFrame) -> np.ndarray | None:
    return model.p_values(test) if isinstance(model, TemplateModel) else None


def agreement(held_out: HeldOut, methods: list[str]) -> pd.DataFrame:
    """Hoshida's Table 3: agreement and error rates among the calls of which NTP is confident, and the rest."""
    calls = []
    for part in held_out.only(methods).judged if len(held_out.judged) > 1 else held_out.only(methods).parts:
        if (p := held_out.details["ntp"].get(part.name)) is not None:
            target = held_out.truth.target[part.rows]
            table = pd.DataFrame(np.abs(part.call - target.poor).T, columns=[f"errors_{name}" for name in methods])
            table.insert(0, "all_agree", (part.call == part.call[0]).all(axis=0))
            table.insert(0, "ntp_call", np.where(false_discovery_rate(p) < 0.05, "confident", "not confident"))
            calls.append(table[target.labelled])
    groups = pd.concat(calls).groupby("ntp_call")
    return groups.size().to_frame("calls").join(groups.mean()).reset_index()


def _to_compare(cohort: Cohort, settings: CompareSettings) -> list[str]:
    """Of the default models, only those that this cohort can fit. One that was asked for by name says why it fails."""
    names = list(settings.chosen_models())
    if settings.models != CompareSettings().models:
        return names
    suited = model_names(cohort) if cohort.outcome else names
    if unsuited := [name for name in names if name not in suited]:
        why = "cannot allow for a competing event" if len(cohort.genes) else "cannot be fitted without genes"
        remark(f"Left out: {models_named(*unsuited)}, which {why}.")
    return [name for name in names if name in suited]


def compute(cohort: Cohort, settings: CompareSettings) -> Numbers:
    # The quickest first, so that there is something to read while the others run.
    seconds = {name: MODELS.get(name, MODELS["consensus"]).seconds for name in _to_compare(cohort, settings)}
    cohort, models, fixed = models_and_scores(cohort, settings, sorted(seconds, key=lambda name: (seconds[name], name)))
    borrowing = borrow(cohort, settings.borrow, models)
    comparators = [name for name in COMPARATORS if name in models] if "ntp" in models else []
    foresee(*stages_of(settings))
    held_out = validate(
        models,
        cohort.features(),
        cohort.target(),
        settings.plan(),
        inspect=_template_p if comparators else None,
        seconds=dict.fromkeys(models, MODELS["clinical"].seconds) | seconds,
        on_model=lambda so_far: preview(leaderboard(Scores(so_far)).round(3)),
    )
    scores = Scores(held_out)
    board = leaderboard(scores)
    best, *rivals = board["model"]
    # The leader was picked after the fact, so every pair counts as a comparison.
    pairs = len(board) * len(rivals) // 2
    return {
        "performance": measure(cohort, scores, models, settings),
        "evidence": gene_evidence(cohort, settings.seed) if cohort.covariates else None,
        "leaderboard": board,
        "better": clear_gains(scores),
        "tied": [model for model in rivals if not _clearly_above(scores, model, pairs)[best]],
        "agreement": agreement(held_out, ["ntp", *comparators]) if comparators and held_out.details["ntp"] else None,
        "own_models": settings.own_models(),
        "rivals": fixed,
        "borrowed": borrowing.numbers,
    }
