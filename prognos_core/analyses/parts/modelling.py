"""Settings that every analysis with trained models shares, and the models and splits they describe."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import field_validator

from prognos_core import methods
from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.readers.genes.network import NETWORKS, read_network
from prognos_core.readers.genes.signature import SIGNATURES, read_signature
from prognos_core.runtime.settings import setting
from prognos_core.validation.cuts import Cut, cut_setting
from prognos_core.validation.splits import Plan

MODEL_LABELS = {name: method.title for name, method in MODELS.items()}


def model_names(cohort: Cohort) -> list[str]:
    """The models that can be fitted to this cohort. Without an outcome, only a signature can be frozen."""
    if cohort.outcome is None:
        return ["ntp"]
    kinds = {name: method.load() for name, method in MODELS.items()}
    return [
        name
        for name, kind in kinds.items()
        if cohort.target().demands <= kind.supports and (len(cohort.genes) or not kind.needs_genes)
    ]


class OwnModel(str):
    """The name of a model that was given as an object. Commands, provenance and project files hold only the name."""

    estimator: Any


def _named(estimator: Any, name: Any, taken: Sequence[str]) -> str:
    """An entry of `models`. An object without a name is called after its class."""
    if isinstance(estimator, str):
        if name not in (None, estimator):
            raise PrognosError(f"The model {estimator} keeps its name. Use that as its key in `models`.")
        return estimator
    if name is None:
        kind = type(estimator).__name__
        name = next(each for each in (kind, *(f"{kind} {n + 2}" for n in range(len(taken)))) if each not in taken)
    # Tables and figures are saved in files that are named after their model.
    if name in (*MODELS, *taken) or not (isinstance(name, str) and re.fullmatch(r"\w[\w .,+=()-]{0,59}", name)):
        raise PrognosError(f"Call {name!r} otherwise in `models`: by a short, plain name that no other model has.")
    own = OwnModel(name)
    own.estimator = estimator
    return own


class SplitSettings(AnalysisSettings):
    as_published: bool = setting(
        False, "As published", "Follow the papers' recipes where the defaults depart from them."
    )
    folds: int = setting(5, "Folds", "Folds of cross-validation.", low=2, high=100)
    repeats: int = setting(2, "Repeats", "How often cross-validation is repeated.", low=1, high=1000)
    splits: int | None = setting(
        None, "Random splits", "Use this many Monte Carlo splits instead of folds.", low=2, high=100_000
    )
    test_fraction: float = setting(0.2, "Test fraction", "The share held out in each random split.", low=0.01, high=0.9)
    train_size: int | None = setting(
        None, "Training size", "In random splits, train on only this many patients.", low=6
    )
    balanced: bool = setting(False, "Balanced test sets", "In random splits, test on as many poor as good outcomes.")
    leave_one_out: bool = setting(
        False,
        "Leave one out",
        "Predict each patient from all others. Metrics still come from folds, unless as published.",
    )
    permutations: int = setting(
        0,
        "Shuffles",
        "Repeat everything this often with shuffled outcomes, for a p-value.",
        low=0,
        high=100_000,
    )

    def idle(self) -> dict[str, str]:
        if self.splits:
            idle = dict.fromkeys(("folds", "repeats", "leave_one_out"), "random splits replace the folds")
        else:
            idle = dict.fromkeys(("test_fraction", "train_size", "balanced"), "it needs random splits (`splits`)")
            if self.leave_one_out and self.as_published:
                idle |= dict.fromkeys(("folds", "repeats"), "as published, leave-one-out replaces the folds")
        return super().idle() | idle

    def plan(self) -> Plan:
        scheme: Any = "leave-one-out" if self.leave_one_out else "monte-carlo" if self.splits else "k-fold"
        shared = self.model_dump(include={"folds", "repeats", "test_fraction", "train_size", "balanced", "seed"})
        pooled = self.leave_one_out and self.as_published
        return Plan(scheme, splits=self.splits or 0, pooled=pooled, cut=Cut(published=self.as_published), **shared)


class CutSettings(SplitSettings):
    """For a validation of models that give probabilities."""

    cut: float | None = cut_setting("50% for a class, and for survival the event rate among the training patients")

    def plan(self) -> Plan:
        return replace(super().plan(), cut=Cut(self.cut, self.as_published))


class ModelInputs(AnalysisSettings):
    """What models are built from, however they are then judged."""

    signature: Source | None = setting(
        None,
        "Signature",
        "For the models ntp and lasso; without one, they choose their own genes in each split.",
        library=lambda: SIGNATURES,
    )
    network: Source = setting("string", "Network", "For the model netrank.", library=lambda: NETWORKS)
    set: tuple[str, ...] = setting((), "Model parameters", "As MODEL.PARAMETER=VALUE, such as boost.n_genes=50.")

    def chosen_models(self) -> Sequence[str]:
        return tuple(MODELS)

    def idle(self) -> dict[str, str]:
        idle, names = super().idle(), self.chosen_models()
        if not {"ntp", "lasso"}.intersection(names):
            idle["signature"] = "only the models ntp and lasso take a signature"
        if "netrank" not in names and not any("netrank" in pair for pair in self.set):
            idle["network"] = "only the model netrank takes a network"
        return idle


class ModelSettings(ModelInputs, CutSettings):
    @field_validator("models", mode="plain", check_fields=False)
    @classmethod
    def _name_objects(cls, given: tuple[Any, ...]) -> tuple[str, ...]:
        names: list[str] = []
        for entry in given:
            for name, estimator in entry.items() if isinstance(entry, Mapping) else [(None, entry)]:
                names.append(_named(estimator, name, names))
        return tuple(names)

    def _objects(self) -> dict[str, Any]:
        return {str(name): name.estimator for name in self.chosen_models() if isinstance(name, OwnModel)}

    def own_models(self) -> dict[str, str]:
        """The models that were given as objects, each as Python writes it."""
        return {name: " ".join(repr(estimator).split()) for name, estimator in self._objects().items()}

    def signatures_on_trial(self) -> list[Signature]:
        held = (getattr(estimator, "signature", None) for estimator in self._objects().values())
        return super().signatures_on_trial() + [each for each in held if isinstance(each, Signature)]

    def idle(self) -> dict[str, str]:
        idle, names = super().idle(), self.chosen_models()
        if not self.leave_one_out and not any(MODELS[name].has_paper for name in names if name in MODELS):
            idle["as_published"] = f"no paper gives a recipe for {some(names)}"
        return idle

    def published(self, names: Iterable[str]) -> str:
        """For a methods text: which of these models followed their papers."""
        following = [name for name in names if self.as_published and name in MODELS and MODELS[name].has_paper]
        words = ["the blend's members" if name == "consensus" else models_named(name) for name in following]
        return f" ({', '.join(words)} as published)" if words else ""


def _overrides(pairs: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, Any]]:
    overrides: dict[str, dict[str, Any]] = {name: {} for name in names}
    for pair in pairs:
        key, _, text = pair.partition("=")
        model, _, parameter = key.partition(".")
        if model not in overrides or not text:
            raise PrognosError(f"In `set`, {pair} is not MODEL.PARAMETER=VALUE for one of {some(names, 20)}.")
        if parameter in overrides[model]:
            raise PrognosError(f"`set` gives {key} twice. Keep one value.")
        try:
            overrides[model][parameter] = ast.literal_eval(text[:200])
        except ValueError, SyntaxError, TypeError:
            overrides[model][parameter] = text
    return overrides


def model_for(cohort: Cohort, settings: AnalysisSettings, model: str | methods.RiskModel, **parameters: Any) -> Any:
    """An unfitted model with the cohort's covariates and horizon, the settings' seed, and then `parameters`.

    A name from the catalogue follows its paper if the settings say so. An object is copied.
    """
    shared = {"clinical": cohort.covariates, "horizon": cohort.target().horizon, "random_state": settings.seed}
    if isinstance(model, str):
        return build_model(model, getattr(settings, "as_published", False), **(shared | parameters))
    return methods.clone(model).set_params(**(shared | parameters))


def _own_model(cohort: Cohort, settings: ModelInputs, name: OwnModel) -> methods.RiskModel:
    model = methods.as_risk_model(name.estimator)
    same_horizon = model.horizon in (None, cohort.target().horizon)
    if not same_horizon or set(model.clinical) not in (set(), set(cohort.covariates)):
        raise PrognosError(f"{name} has other clinical variables or another horizon than the cohort. Leave them unset.")
    return model_for(cohort, settings, model, random_state=model.random_state or settings.seed)


def build_models(cohort: Cohort, settings: ModelInputs, names: Sequence[str]) -> dict[str, methods.RiskModel]:
    """The models that a user chose, each with the files and parameters that the settings give it."""
    if not names:
        raise PrognosError(f"Choose at least one model (`models`): {some(MODELS, len(MODELS))}.")
    models, overrides = {}, _overrides(settings.set, [name for name in names if not isinstance(name, OwnModel)])
    for name in names:
        if isinstance(name, OwnModel):
            models[str(name)] = _own_model(cohort, settings, name)
            continue
        model = model_for(cohort, settings, name)
        if "network" in (accepted := model.get_params(deep=False)):
            model.set_params(network=read_network(settings.network))
        if "signature" in accepted and settings.signature is not None:
            model.set_params(signature=read_signature(settings.signature))
        models[name] = model.configured(overrides[name])
    return models
