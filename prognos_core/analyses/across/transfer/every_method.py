"""Which method makes models that hold in another cohort? Each is trained on some cohorts and tested on another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognos_core.analyses.across.external_measures import ESTIMATE, FEWEST_EVENTS, scores_of, uncut
from prognos_core.analyses.across.lined_up.lining import AcrossSettings
from prognos_core.analyses.across.pool.variables import in_each, interval_setting
from prognos_core.analyses.across.transfer.frozen_model import naming
from prognos_core.analyses.parts.modelling import MODEL_LABELS, ModelInputs, build_models, model_names
from prognos_core.analyses.patient.fit import in_id_order
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.as_models import described
from prognos_core.analyses.rivals.choosing import ScoreSettings, origins, published_setting
from prognos_core.analyses.survival.naming import FactorSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.moments import gene_moments
from prognos_core.data.outcome import Classes, Outcome, Survival
from prognos_core.data.signature import Signature
from prognos_core.methods.base import RiskModel
from prognos_core.readers.genes.published_scores import PUBLISHED
from prognos_core.runtime.progress import checkpoint, foresee, report
from prognos_core.runtime.settings import setting
from prognos_core.runtime.workers import run_tasks
from prognos_core.stats.screens import top
from prognos_core.stats.survival.curves import kaplan_meier
from prognos_core.validation.loop import HEAVY_CELLS
from prognos_core.validation.reuse import reusing

FEWEST_GENES, MOST_GENES = 50, 6000
# The trainers of a model: cohorts by their places.
type Trainers = tuple[int, ...]


class CrossCohortSettings(AcrossSettings, ScoreSettings, ModelInputs):
    models: tuple[str, ...] = setting(
        ("random", "ridge", "lasso", "ntp", "prevalidated", "trees", "consensus"),
        "Models",
        "The methods to compare. If the cohorts share clinical variables, clinical is always among them.",
        labels=MODEL_LABELS,
        main=True,
        options=lambda cohorts: model_names(cohorts[0]),
    )
    scores: tuple[str, ...] = published_setting(
        "Fixed scores", f"Judged beside the methods as they stand, with all of `own_scores`: {', '.join(PUBLISHED)}."
    )
    genes_only: bool = setting(False, "Genes only", "Leave out the covariates that all cohorts share.")
    interval: Literal["hartung-knapp", "normal"] = interval_setting("hartung-knapp")

    def chosen_models(self) -> tuple[str, ...]:
        return self.models

    def fixed_scores(self) -> list[str]:
        return [*self.scores, *self.own_names()]

    def standardises(self) -> bool:
        return bool(self.fixed_scores())

    def signatures_on_trial(self) -> list[Signature]:
        return super().signatures_on_trial() + origins([self.score(name) for name in self.fixed_scores()])


def _check_outcomes(cohorts: Cohorts) -> None:
    if all(isinstance(cohort.outcome, Classes) for cohort in cohorts):
        if len({str(cohort.target().positive).casefold() for cohort in cohorts}) > 1:
            raise PrognosError(
                f"The cohorts predict different classes ({some(cohorts.endpoints)}). Give all the same `positive`."
            )
    else:
        cohorts.survival()
    for cohort in cohorts:
        if (rarer := cohort.target().rarer)[0] < FEWEST_EVENTS:
            raise PrognosError(f"'{cohort.name}' has {rarer[0]} {rarer[1]}, too few to train or test on. Leave it out.")


def _variables(cohorts: Cohorts) -> tuple[str, ...]:
    """The covariates that vary in every cohort. One that is coded in different ways is refused."""
    shared = tuple(name for name in cohorts.covariates if all(each.clinical[name].nunique() > 1 for each in cohorts))
    for name in shared:
        in_each(f"clinical:{name}", cohorts, FactorSettings())
    return shared


def on_own_clock(outcome: Survival) -> np.ndarray:
    """Each time as the cohort's cumulative hazard by then. That keeps its order, and gives all cohorts one baseline."""
    curve = kaplan_meier(outcome)
    hazard = np.r_[0, np.cumsum(curve.events / curve.at_risk)]
    return hazard[np.searchsorted(curve.time, outcome.time, side="right")] + 0.5 / len(outcome)


def _joined(targets: Sequence[Outcome]) -> Outcome:
    if len(targets) == 1:
        return targets[0]
    event = np.concatenate([target.event for target in targets])
    patients = np.arange(len(event))
    if not isinstance(targets[0], Survival):
        return replace(Classes.binary(event), patients=patients)
    times = [on_own_clock(target) for target in targets if isinstance(target, Survival)]
    return Survival(np.concatenate(times), event, patients=patients).pinned()


@dataclass(frozen=True, eq=False)
class _Study:
    """`listed` are the genes of a signature, which are kept however little they vary."""

    cohorts: Sequence[Cohort]
    genes: pd.Index
    listed: pd.Index
    variables: tuple[str, ...]
    models: Mapping[str, RiskModel]

    def spreads(self, trainers: Trainers) -> pd.Series:
        """The genes that vary most in the training cohorts, with their SDs as multiples of a typical gene's."""
        if not len(self.genes):
            return pd.Series(index=self.genes, dtype=float)
        sd = np.array([gene_moments(self.cohorts[at].expression[self.genes].to_numpy())[1] for at in trainers])
        spread = np.mean([row / np.median(row[row > 0]) for row in sd], axis=0).round(9)
        kept = self.genes.isin(self.listed)
        kept[top(spread, min(MOST_GENES, len(spread)))] = True
        return pd.Series(spread, self.genes)[kept & (spread > 0)]

    def features(self, at: int, spreads: pd.Series) -> pd.DataFrame:
        """Standardised on the cohort itself, then stretched so that a model still finds the most variable genes."""
        cohort = self.cohorts[at]
        values = cohort.expression[spreads.index].to_numpy()
        mean, sd, _ = gene_moments(values)
        scaled = (values - mean) / np.where(sd > 0, sd, np.nan) * spreads.to_numpy()
        expression = pd.DataFrame(scaled, cohort.samples, spreads.index)
        return replace(cohort, expression=expression, covariates=self.variables).features()


def _train_and_test(study: _Study, trainers: Trainers) -> dict[str, dict[int, np.ndarray] | str]:
    """By model: its scores in each other cohort, or why it could not be fitted."""
    spreads, target = study.spreads(trainers), _joined([study.cohorts[at].target() for at in trainers])
    train = pd.concat([study.features(at, spreads) for at in trainers], ignore_index=True)
    train = train.astype({name: "category" for name in study.variables if train[name].dtype != float})
    fitted: dict[str, RiskModel] = {}
    found: dict[str, dict[int, np.ndarray] | str] = {}
    with reusing():
        for name, model in study.models.items():
            checkpoint()
            try:
                fitted[name] = clone(model).set_params(horizon=target.horizon).fit(train, target)
            except (PrognosError, np.linalg.LinAlgError) as error:
                found[name] = str(error)
    risks: dict[str, dict[int, np.ndarray]] = {name: {} for name in fitted}
    for at in set(range(len(study.cohorts))) - set(trainers):
        test = study.features(at, spreads)
        for name, model in fitted.items():
            risks[name][at] = model.predict_risk(test)
    return found | risks


def _judged(cohort: Cohort, risks: dict[str, np.ndarray], paired: bool) -> Iterator[dict[str, object]]:
    """Each model's C or AUC; and if `paired`, its lead over each other model, from the same bootstrap samples."""
    unknown, target = np.full(len(cohort), np.nan), cohort.target()
    scores = scores_of({name: uncut(risk, unknown) for name, risk in risks.items()}, cohort.samples, target)
    counts = {"patients": len(cohort), "events": int(target.event.sum())}
    for model, row in scores.metric().iterrows():
        yield {"model": model, "less": "", "metric": target.metric, **row[ESTIMATE], **counts}
    for other in risks if paired else ():
        for model, row in scores.difference(other).iterrows():
            yield {"model": model, "less": other, "metric": "lead", **row[ESTIMATE], **counts}


def _fixed(cohort: Cohort, settings: CrossCohortSettings) -> tuple[dict[str, np.ndarray], list[Numbers]]:
    """A patient who cannot be scored counts as average, so that all are judged on the same patients."""
    with naming(cohort):
        scores = settings.ready(settings.fixed_scores(), cohort)
    values = {score.name: score.of(cohort) for score in scores}
    return {name: each.fillna(each.mean()).to_numpy() for name, each in values.items()}, described(scores)


def compute(cohorts: Cohorts, settings: CrossCohortSettings) -> Numbers:
    """In `pairs` and `left_out`, cohorts go by their places."""
    _check_outcomes(cohorts)
    members, places = [in_id_order(cohort) for cohort in cohorts], range(len(cohorts))
    variables = () if settings.genes_only else _variables(cohorts)
    names = list(dict.fromkeys(("clinical", *settings.models) if variables else settings.models))
    if "clinical" in names and not variables:
        raise PrognosError(
            "The cohorts share no covariate. Match their columns (`map`), or leave out the model clinical."
        )
    models = build_models(replace(members[0], covariates=variables), settings, names)
    genes = cohorts.shared_genes(FEWEST_GENES) if any(model.needs_genes for model in models.values()) else pd.Index([])
    listed = pd.Index([gene for each in settings.gene_lists("signature") for gene in each.on(genes).table["gene"]])
    fixed = [_fixed(cohort, settings) for cohort in members]
    tasks = list(dict.fromkeys([*combinations(places, 1), *combinations(places, len(places) - 1)]))
    study, heavy = _Study(members, genes, listed, variables, models), cohorts.patients * len(genes) > HEAVY_CELLS
    foresee(("Training", 1), ("Judging", 0.15))
    fits = dict(zip(tasks, run_tasks(_train_and_test, (study,), tasks, "Training", heavy), strict=True))
    pairs, left_out = [], []
    for done, (trainers, found) in enumerate(fits.items()):
        report("Judging", done, len(fits))
        for at in sorted(set(places) - set(trainers)):
            risks = {name: each[at] for name in models if not isinstance(each := found[name], str)}
            if len(trainers) == 1 and risks:
                pairs += [row | {"trained": trainers[0], "tested": at} for row in _judged(members[at], risks, False)]
            if len(trainers) == len(places) - 1 and risks:
                left_out += [row | {"tested": at} for row in _judged(members[at], risks | fixed[at][0], True)]
    failures = [
        (name, trainers, why) for trainers, found in fits.items() for name, why in found.items() if isinstance(why, str)
    ]
    if not left_out:
        raise PrognosError(f"No model could be fitted. {failures[-1][2]}")
    return {
        "pairs": pd.DataFrame(pairs, columns=["model", "metric", *ESTIMATE, "trained", "tested"]),
        "left_out": pd.DataFrame(left_out),
        "failures": failures,
        "variables": variables,
        "genes": len(genes),
        "scores": [scores for _, scores in fixed],
    }
