"""Does a NetRank signature hold up, and does the network help? Its rivals and controls run on the same splits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from prognos_core.analyses.circularity import add_fingerprints
from prognos_core.analyses.network.rank import GENE_TABLES, NetRankSettings, genes_setting, ranked
from prognos_core.analyses.parts.modelling import SplitSettings, model_for
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.methods.netrank.contest import Contest, Entry, FixedGenes, Round, entries_held_out, with_rivals
from prognos_core.methods.netrank.model import NetRank
from prognos_core.readers.genes.signature import read_signature
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.remarks import remark
from prognos_core.runtime.settings import setting
from prognos_core.stats.networks.propagation import rewired
from prognos_core.validation import loop
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan

Rival = Literal[
    "fold_change", "t", "pearson", "spearman", "sam", "cox", "random", "network_only", "neighbours", "rewired"
]
RIVALS: tuple[Any, ...] = get_args(Rival)
_FEWEST, _MOST_SIZES = 12, 12
_CONTEST, _TRAINING_ON = "Running the contest", "Training on {} patients"
# Roughly, as shares of the contest's work.
_WITHOUT_SWEEP, _NETRANK_ALONE = 0.5, 0.3


class MarkerSettings(NetRankSettings, SplitSettings):
    repeats: int = setting(6, "Repeats", "How often cross-validation is repeated.", low=1, high=1000)
    rivals: tuple[Rival, ...] = setting(
        RIVALS, "Rivals and controls", "Rankings that feed the same SVM on the same splits.", labels=RANKER_TITLES
    )
    fixed_genes: Source | None = genes_setting("Fixed list", "Genes chosen without this cohort, as one more rival.")
    curves: bool = setting(True, "Curves", "Also try other training sizes, signature sizes and dampings.")
    training_sizes: tuple[int, ...] = setting(
        (), "Training sizes", "For the curve. By default a quarter, a half and three quarters of the training side."
    )

    def idle(self) -> dict[str, str]:
        return super().idle() | ({} if self.curves else {"training_sizes": "the curves are switched off"})


def _rivals(settings: MarkerSettings, target: Outcome) -> tuple[str, ...]:
    """All of them means all that suit the outcome."""
    suited = [rival for rival in RIVALS if rival != "cox" or isinstance(target, Survival)]
    if "cox" in settings.rivals and "cox" not in suited and set(settings.rivals) != set(RIVALS):
        raise PrognosError("The Cox score needs survival times, and this outcome is a class. Take it out of `rivals`.")
    return tuple(rival for rival in suited if rival in settings.rivals)


def _other_models(cohort: Cohort, settings: MarkerSettings, model: NetRank, notes: list[str]) -> dict[str, Any]:
    models = {}
    if settings.fixed_genes is not None:
        given = read_signature(settings.fixed_genes)
        listed = tuple(sorted(set(given.on(cohort.genes).table["gene"]) - set(cohort.covariates)))
        notes.append(f"The fixed list has {len(listed)} measured genes of {given.table['gene'].nunique()}.")
        fixed = FixedGenes(listed=listed, n_genes=max(len(listed), 1), weighted=model.weighted)
        models["fixed"] = model_for(cohort, settings, fixed, calibrate=False)
    if cohort.covariates:
        models["clinical"] = model_for(cohort, settings, "clinical", calibrate=False)
    return models


def _stability(rounds: list[Round], tuned: bool) -> Numbers:
    rankers = [ranker for ranker in rounds[0].signatures if ranker != "hubs"]
    counts = {ranker: Counter(gene for each in rounds for gene in each.signatures[ranker]) for ranker in rankers}
    shares = pd.DataFrame(counts, dtype=float).fillna(0).sort_index() / len(rounds)
    shares = shares[["netrank", *rankers[:-1]]].sort_values("netrank", ascending=False, kind="stable")

    def shared(ranker: str, other: str) -> float:
        return float(np.mean([np.isin(each.signatures[ranker], each.signatures[other]).mean() for each in rounds]))

    hubs = pd.DataFrame({"ranking": [RANKER_TITLES[ranker] for ranker in shares]})
    hubs["hubs"] = [shared(ranker, "hubs") for ranker in shares]
    if "network_only" in rankers:
        hubs["chosen_by_network_only"] = [shared(ranker, "network_only") for ranker in shares]
    numbers = {"selection": shares.rename_axis("gene"), "hubs": hubs}
    if tuned:
        dampings = pd.Series([each.damping for each in rounds], name="damping").value_counts(normalize=True)
        numbers["dampings"] = dampings.sort_index().rename("share").reset_index()
    return numbers


def training_sizes(target: Outcome, plan: Plan, asked: Sequence[int]) -> list[int]:
    if len(asked) > _MOST_SIZES or not all(6 <= size <= len(target) - 2 for size in asked):
        raise PrognosError(
            f"`training_sizes` takes up to {_MOST_SIZES} sizes from 6 to {len(target) - 2}, not {some(asked)}.",
            "training_sizes",
        )
    whole = plan.train_size or len(target) * (1 - (plan.test_fraction if plan.splits else 1 / plan.folds))
    return sorted(set(asked)) or [size for share in (1, 2, 3) if (size := round(whole * share / 4)) >= _FEWEST]


def _points(held_out: HeldOut, entries: list[Entry]) -> pd.DataFrame:
    scores = Scores(held_out)
    keys = pd.DataFrame(entries).rename(columns={"ranker": "model"})
    metrics = dict.fromkeys(["balanced_accuracy", "accuracy", scores.primary])
    tables = [keys.assign(metric=m).join(scores.metric(m).reset_index(drop=True)) for m in metrics]
    return pd.concat(tables).dropna(subset="estimate")


def _at_size(held_out: HeldOut, rivals: tuple[str, ...], size: int) -> pd.DataFrame:
    everyone = with_rivals(held_out.only([model for model in held_out.models if model != "clinical"]), rivals)
    return _points(everyone, [Entry(model, "patients", size) for model in everyone.models])


def contest_curves(
    cohort: Cohort, held_out: HeldOut, models: Mapping[str, Any], contest: Contest, plan: Plan, sizes: Sequence[int]
) -> pd.DataFrame:
    """`held_out` is the loop's result with a sweeping contest. Each smaller training size is a further run."""
    swept = list(dict.fromkeys(e for each in held_out.details["netrank"].values() for e in each.margins if e.varied))
    tested = 0 if plan.pooled else np.mean([len(part.rows) for part in held_out.judged])
    whole = plan.train_size or round(len(cohort) - tested)
    tables = [_points(entries_held_out(held_out, swept), swept), _at_size(held_out, contest.rivals, whole)]
    genetic = {name: model for name, model in models.items() if name != "clinical"}
    for size in (size for size in sizes if size != whole):
        smaller = replace(plan, scheme="monte-carlo", splits=plan.splits or plan.folds * plan.repeats, train_size=size)
        inspect, stage = replace(contest, sweep=False), _TRAINING_ON.format(size)
        try:
            run = loop.validate(genetic, cohort.features(), cohort.target(), smaller, inspect=inspect, stage=stage)
        except PrognosError as error:
            remark(f"The curve has no point at {size} training patients. {error}")
            continue
        if failed := smaller.splits - len(run.details["netrank"]):
            remark(f"With {size} training patients, {failed} splits had too few of one outcome to fit.")
        tables.append(_at_size(run, contest.rivals, size))
    curves = pd.concat(tables)
    order = curves["model"].map({name: at for at, name in enumerate(RANKER_TITLES)})
    return curves.iloc[np.lexsort((curves["value"], order, curves["metric"], curves["varied"]))]


def compute(cohort: Cohort, settings: MarkerSettings) -> Numbers:
    features, target, plan = cohort.features(), cohort.target(), settings.plan()
    model, rivals = settings.model(cohort), _rivals(settings, target)
    replace(plan, splits=2).draw(target)  # Says at once if the cohort is too small.
    sizes = training_sizes(target, plan, settings.training_sizes) if settings.curves else []
    contest_stage, shuffles = stages_of(settings, _CONTEST, _NETRANK_ALONE)
    foresee(contest_stage, *((_TRAINING_ON.format(size), _WITHOUT_SWEEP) for size in sizes), shuffles)
    report("Ranking genes")
    numbers = ranked(cohort, settings, model)
    shuffled = rewired(model.network, settings.seed) if model.network and "rewired" in rivals else None
    models = {"netrank": model, **_other_models(cohort, settings, model, numbers["notes"])}
    contest = Contest(rivals, shuffled, settings.curves)
    own = loop.validate(models, features, target, plan, inspect=contest, stage=_CONTEST)
    if not (rounds := list(own.details["netrank"].values())):
        raise PrognosError(f"NetRank could not be fitted in any split. {own.failures[0][2]}")
    if settings.curves:
        numbers["curves"] = contest_curves(cohort, own, models, contest, plan, sizes)
    numbers |= _stability(rounds, model.damping is None)
    genes, scaler = numbers["signature"]["gene"], model.encoder_.genes
    chosen = genes.map(numbers["selection"]["netrank"]).fillna(0)
    numbers |= {
        "signature": numbers["signature"].assign(chosen_in_splits=chosen),
        "scaling": pd.DataFrame(vars(scaler.take(scaler.names.get_indexer(genes))), genes.index),
        "weighted": model.weighted,
        "calls": own.per_patient("netrank")[["risk"]].assign(call=own.risk_groups("netrank")),
        "performance": measure(cohort, Scores(with_rivals(own, rivals)), {"netrank": model}, settings),
    }
    add_fingerprints(numbers, cohort.expression, *GENE_TABLES)
    return numbers
