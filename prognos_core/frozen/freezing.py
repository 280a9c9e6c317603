"""From fitted models or a signature to a frozen model with its card. Names come last, and change nothing else."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from prognos_core.data.cohort import Cohort, gene_table
from prognos_core.data.errors import PrognosError
from prognos_core.data.labels import rule_column
from prognos_core.data.outcome import Survival
from prognos_core.data.signature import Signature
from prognos_core.frozen.card import NEAR_CHANCE, REVERSED, Card, with_event_name
from prognos_core.frozen.checks.reference import Reference
from prognos_core.frozen.file import CODEC
from prognos_core.frozen.model import (
    DRAWS,
    EVENT_RATE,
    OWN_CALL,
    Course,
    Frozen,
    FrozenRisk,
    FrozenSignature,
    with_card,
)
from prognos_core.frozen.origin import public_origin
from prognos_core.methods.base import NOT_TYPED, RiskModel
from prognos_core.methods.catalogue import FREEZABLE, MODELS
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.templates.nearest import Distance, Templates
from prognos_core.stats.samples.fingerprint_cells import from_cells
from prognos_core.stats.samples.fingerprints import FINGERPRINT_GENES, Fingerprints
from prognos_core.stats.survival.curves import event_curve
from prognos_core.store.archive import checksum
from prognos_core.validation.cuts import CLASS_CUT, Cut
from prognos_core.validation.scoring import Metrics, Scores
from prognos_core.validation.splits import Plan

_FEWEST_FOLLOWED = 10
QUANTILES = np.linspace(0, 1, 21)


def named(frozen: Frozen, cohort: Cohort) -> Frozen:
    """With what its training cohort, the event and the variables are called."""
    card = frozen.card
    endpoint = cohort.target().name if isinstance(frozen, FrozenRisk) else card.endpoint
    return with_card(
        frozen,
        cohort=public_origin(cohort)[0],
        endpoint=endpoint,
        competing=cohort.survival().competing_noun if isinstance(frozen, FrozenRisk) and frozen.competing else "",
        population=with_event_name(card.population, endpoint),
        labels=cohort.labels_of(*cohort.covariates, endpoint, *(rule_column(rule) for rule in card.subgroup)),
    )


def with_identity[F: Frozen](frozen: F) -> F:
    """Twelve digits that change with any of its content, but not with its date or with what `named` adds."""
    return with_card(frozen, identity=checksum(CODEC.encode(with_card(frozen, created="", versions={})))[:12])


def new_card(cohort: Cohort, model: str, **values: Any) -> Card:
    return Card(
        model=model,
        title=FREEZABLE[model].title,
        cohort="",
        credit=cohort.origin.credit,
        example=cohort.origin.value("--example"),
        subgroup=public_origin(cohort)[1],
        patients=len(cohort),
        created=datetime.now(UTC).strftime("%Y-%m-%d"),
        **values,
    )


def course_of(outcome: Survival) -> tuple[Course, list[str]]:
    """It ends where fewer than ten patients are still followed, or a quarter of a small cohort."""
    fewest = min(_FEWEST_FOLLOWED, max(len(outcome.time) // 4, 1))
    thin = float(np.sort(outcome.time)[-fewest])
    end, curve = max(thin, outcome.horizon), event_curve(outcome)
    steps = (curve.events > 0) & (curve.time <= end)
    band = None if outcome.causes is None else 1 - np.array([curve.high[steps], curve.low[steps]])
    course = Course(curve.time[steps], 1 - curve.survival[steps], end, curve.at_risk[steps], band)
    caution = f"Fewer than {fewest} patients were followed to {outcome.at()}, so the risk by then is uncertain."
    return course, [caution] if outcome.horizon > thin else []


def members(model: RiskModel) -> dict[str, RiskModel]:
    """By their names in the list of models, so the ridge that borrows does not count beside the one that does not."""
    return {name: member for name, member in getattr(model, "members_", {}).items() if name in MODELS}


def fingerprints_of(cohort: Cohort) -> Fingerprints | None:
    return Fingerprints.of(cohort.expression) if len(cohort.genes) else None


def retains(cohort: Cohort, model: RiskModel | None = None, derived: bool = False) -> str:
    kept = []
    if model and any(each.retains_patients for each in (model, *members(model).values())):
        kept.append("the standardised values and outcomes of some or all training patients")
    if model and isinstance(cohort.outcome, Survival):
        kept.append("the times at which events occurred and the numbers then at risk, for the survival curves")
    if len(cohort.genes):
        kept.append(
            f"a fingerprint of each sample (high or low in up to {FINGERPRINT_GENES} genes, and a hash), by which "
            "someone who holds a profile can tell that it was in training"
        )
    if getattr(model, "loan", None):
        kept.append("such fingerprints of the patients that it borrowed")
    if derived:
        kept.append("such fingerprints of the patients that the signature was derived from")
    if not kept:
        return "None: only summaries, such as means and ranges."
    return f"Without ids, the file keeps {'; and '.join(kept)}. All else is summaries, such as means and ranges."


def _own_held_out(model: RiskModel, validated: np.ndarray) -> np.ndarray:
    """Held-out probabilities on this model's own calibration, if its score alone gives them; else the validation's."""
    if model.calibration_ is None or model.hazards or "held_out" not in model.trace_:
        return validated
    return model.calibration_.probability(model.trace_["held_out"][:, None], np.array([model.horizon_ or 0.0])).value


def _frozen_cut(cut: Cut, model: RiskModel) -> float | str:
    """The rule that the validation used."""
    if cut.keeps_call(model):
        return OWN_CALL
    return cut.chosen or (CLASS_CUT if model.horizon_ is None else EVENT_RATE)


def doubts(name: str, scores: Metrics) -> list[str]:
    if name in scores.reversed():
        return [REVERSED]
    if not scores.metric().loc[name, "low"] > 0.5:
        return [NEAR_CHANCE]
    return []


def freeze_risk(
    cohort: Cohort,
    name: str,
    fitted: dict[str, RiskModel],
    scores: Scores,
    plan: Plan,
    added: Sequence[str],
    lenders: Sequence[Cohort] = (),
    signatures: Sequence[Signature] = (),
    **on_card: Any,
) -> Frozen:
    """`fitted` has the model of that name and the clinical one. `added` says what its genes add, if it has any.

    `lenders` hold the patients that it borrowed, and `signatures` tell of those who chose its genes. Neither can test
    it. `on_card` gives the population and the versions.
    """
    model, target, features = fitted[name], cohort.target(), cohort.features()
    held_out = scores.held_out.per_patient(name)["probability"].dropna()
    if held_out.empty:
        raise PrognosError(f"The model could not be validated, so it is not frozen. {scores.held_out.failures[-1][2]}")
    course, notes = course_of(target) if isinstance(target, Survival) else (None, [])
    on_card |= {"unit": target.unit, "horizon": float(target.horizon)} if course else {"classes": target.sides}
    # In the genes that both have, since a cohort that the model can be used on has many of those.
    lent = [Fingerprints.of(c.expression.loc[:, c.genes.isin(cohort.genes)]) for c in lenders]
    chose = [prints for signature in signatures for prints in from_cells(signature.fingerprints)]
    card = new_card(
        cohort,
        name,
        endpoint="",
        events=int(target.event.sum()),
        retains=retains(cohort, model, derived=bool(chose)),
        lenders=tuple(f"{public_origin(c)[0]} ({len(c):,} patients, {c.target().describe()})" for c in lenders),
        parameters={key: str(value) for key, value in model.get_params(deep=False).items() if key not in NOT_TYPED},
        validation=f"{plan.describe()}, within the training cohort",
        performance=tuple(scores.table.round(10).itertuples(index=False, name=None)),
        notes=(*notes, *doubts(name, scores), *added, *model.notes_),
        **on_card,
    )
    genes, clinical = gene_table(features, cohort.covariates), cohort.clinical[list(cohort.covariates)]
    risk = model.predict_risk(features)
    frozen = FrozenRisk(
        card,
        Reference.learn(cohort.preparation, genes, model.genes_used(), clinical, target.patients),
        model,
        fitted["clinical"],
        course,
        np.quantile(_own_held_out(model, held_out.to_numpy()), QUANTILES),
        (float(risk.min()), float(risk.max())),
        _frozen_cut(plan.cut, model),
        fingerprints_of(cohort),
        borrowed_prints=(*lent, *chose),
    )
    return with_identity(frozen)


def freeze_signature(
    cohort: Cohort, signature: Signature, distance: Distance, level: float, seed: int, **on_card: Any
) -> Frozen:
    """The cohort is its reference, and needs no outcome."""
    genes = GeneScaler.learn(cohort.expression).names
    templates = Templates.of(signature.on(genes), genes, distance)
    card = new_card(
        cohort,
        "ntp",
        endpoint=signature.name,
        classes=templates.classes,
        retains=retains(cohort, derived=bool(signature.fingerprints)),
        parameters={"distance": distance, "draws": str(DRAWS), "seed": str(seed)},
        **on_card,
    )
    patients = cohort.outcome.patients if cohort.outcome else None
    reference = Reference.learn(cohort.preparation, cohort.expression, genes, cohort.clinical[[]], patients)
    frozen = FrozenSignature(card, reference, templates, level, seed, fingerprints_of(cohort), signature.fingerprints)
    return with_identity(frozen)
