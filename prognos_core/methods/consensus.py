"""The recommended model: a calibrated blend of the others."""

from dataclasses import field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit

from prognos_core.data.errors import PrognosError
from prognos_core.data.network import Network
from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.methods.encoding import Design, Encoder, GeneScaler, genes_of
from prognos_core.methods.linear import BorrowingModel, nonnegative_weights
from prognos_core.methods.modules import log_odds_of_an_effect
from prognos_core.runtime.workers import one_thread
from prognos_core.validation.reuse import reusing
from prognos_core.validation.sparing import genes_read, without_intervals

_USUAL_MEMBERS = ("ridge", "modules", "sum")
# These score in log hazard or log odds already. Any other member is put on that scale by its calibration.
_ON_LINK_SCALE = ("clinical", "ridge", "modules", "boost", "sum", "prevalidated", "trees")
# Without genes, the clinical model leaves this much weight to members that can do without them.
_TRUST_WITHOUT_GENES = 1 / 6
# That some gene goes with the outcome, before the patients are seen. Useless genes cost little, since each member
# shrinks them too.
_PRIOR_ODDS = 3
BORROWER = "ridge with loan"
# The share of the blend that passes to ridge beside a strong loan, and the borrowed score's SD at half of that.
_MOST_PASSED, _MIDDLING_LOAN = 0.6, 0.1
_GENES_TESTED = 3000


class ConsensusModel(BorrowingModel):
    """A weighted sum of its members' scores.

    Each member scores the training patients from fits that did not see them. The outcome is regressed on those
    scores, with the weights drawn towards equal shares. The weaker the evidence that the genes have an effect, the
    more of the weight then passes to the clinical model. A strong loan passes some of the weight to ridge, and
    all that it changes in ridge's score is added, so that no blending dilutes it. The sum is calibrated on the
    same scores.

    Args:
        members: Names from the list of models. One that cannot be fitted is left out, with a note in `notes_`.
        spread: The prior SD of each weight, as a multiple of the mean weight.
        network: For the member netrank.
        most_variable: For every member; "auto" leaves each its own.
        as_published: The members follow their papers.
    """

    members: tuple[str, ...] = _USUAL_MEMBERS
    spread: PositiveFloat = 0.25
    network: Network | None = field(default=None, metadata={"stored": False})
    most_variable: PositiveInt | Literal["auto"] | None = "auto"  # type: ignore[assignment]
    as_published: bool = False

    @property
    def can_borrow(self) -> bool:
        return "ridge" in self.members

    def blends_signals(self) -> bool:
        return self.members_.keys() >= set(_USUAL_MEMBERS)

    def idle_parameters(self) -> dict[str, str]:
        return {} if "netrank" in self.members else {"network": "netrank is not a member"}

    def genes_at_most(self) -> int | None:
        counts = [genes_read(self._member(name)) for name in self.members]
        return None if self.loan or None in counts else max([_GENES_TESTED, *filter(None, counts)])

    @one_thread
    @reusing()
    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        X, target = self.begin_fit(X, y)
        self.members_: dict[str, RiskModel] = {}
        for name in self.members:
            self._add_member(name, X, target)
        chosen = list(self.members_) or ["clinical"]
        if self.clinical and "clinical" not in self.members_:
            self._add_member("clinical", X, target)
        if self.loan and "ridge" in self.members_:
            with without_intervals():
                self.members_[BORROWER] = (
                    self._member("ridge").set_params(loan=self.loan, horizon=target.horizon).fit(X, target)
                )
        if not self.members_:
            raise PrognosError(" ".join(self.notes_) or "The consensus needs at least one member.")
        self._join_encoders(X)
        members = self.members_.values()
        held_out = np.column_stack([self._held_out(member, X, target) for member in members])
        scales = np.array([self._scale(name) for name in self.members_])
        prior, blended = np.full(len(chosen), 1 / len(chosen)), np.isin(list(self.members_), chosen)
        self.shares_ = np.zeros(len(members))
        self.shares_[blended] = nonnegative_weights(
            (held_out * scales)[:, blended], target, prior, self.spread * prior.mean()
        )
        if self.clinical and "clinical" in self.members_:
            trust = self._trust(X, target)
            self.shares_ = trust * self.shares_ + (1 - trust) * np.isin(list(self.members_), "clinical")
        if BORROWER in self.members_:
            self._take_up_loan()
        self.weights_ = self.shares_ * scales
        self.trace_["held_out"] = held_out @ self.weights_
        return self.end_fit(self.trace_["held_out"], lambda: self.encoder_.transform(X, self.clinical), target)

    def _take_up_loan(self) -> None:
        """The other members guess at the signal that a strong loan brings, and would count it twice."""
        variance = self.members_[BORROWER].trace_["borrowed_variance"]
        passed = _MOST_PASSED * variance / (variance + _MIDDLING_LOAN**2)
        ridge, borrower = (np.isin(list(self.members_), name) for name in ("ridge", BORROWER))
        self.shares_ = (1 - passed) * (self.shares_ - ridge) + borrower

    def _trust(self, X: pd.DataFrame, target: Outcome) -> float:
        count = _GENES_TESTED if self.most_variable == "auto" else self.most_variable
        genes = GeneScaler.learn(genes_of(X, tuple(self.clinical)), count)
        design = replace(self.encoder_, genes=genes).transform(X, self.clinical)
        if not len(genes.names):
            return _TRUST_WITHOUT_GENES
        return float(expit(np.log(_PRIOR_ODDS) + log_odds_of_an_effect(design, target)))

    def _member(self, name: str) -> RiskModel:
        if name == "consensus":
            raise PrognosError("The consensus cannot be a member of itself.")
        member = build_model(name, self.as_published, clinical=self.clinical, random_state=self.random_state)
        if "network" in member.get_params(deep=False):
            member.set_params(network=self.network)
        if self.most_variable != "auto":
            member.set_params(most_variable=self.most_variable)
        return member

    @without_intervals()
    def _add_member(self, name: str, X: pd.DataFrame, target: Outcome) -> None:
        member = self._member(name)
        if member.needs_genes and X.shape[1] == len(self.clinical):
            self.notes_ += (f"The consensus left out “{MODELS[name].title}”, since there are no genes.",)
            return
        if "causes" in target.demands - member.supports:
            self.notes_ += (f"The consensus left out “{MODELS[name].title}”: it cannot allow for a competing event.",)
            return
        try:
            self.members_[name] = member.set_params(horizon=target.horizon).fit(X, target)
            self.notes_ += member.notes_
        except PrognosError as error:
            self.notes_ += (f"The consensus left out “{MODELS[name].title}”: {error}",)

    @staticmethod
    def _held_out(member: RiskModel, X: pd.DataFrame, target: Outcome) -> np.ndarray:
        if "held_out" in member.trace_:
            return member.trace_["held_out"]
        return member.held_out_scores(member.encode(X), target)

    def _scale(self, name: str) -> float:
        calibration = self.members_[name].calibration_
        return 1.0 if name in (*_ON_LINK_SCALE, BORROWER) or calibration is None else float(calibration.coefficients[0])

    def _join_encoders(self, X: pd.DataFrame) -> None:
        """One design serves all members: they scaled each gene on the same patients."""
        scalers = [member.encoder_.genes for member in self.members_.values()]
        columns, names = pd.factorize(np.concatenate([scaler.names for scaler in scalers]))
        moments = np.empty((2, len(names)))
        moments[:, columns] = np.hstack([[scaler.mean, scaler.sd] for scaler in scalers])
        genes = GeneScaler(pd.Index(names, scalers[0].names.dtype, name=scalers[0].names.name), *moments)
        self.encoder_ = Encoder.learn(genes, X[list(self.clinical)])
        self.columns_ = np.split(columns, np.cumsum([len(scaler.names) for scaler in scalers])[:-1])

    def genes_used(self) -> pd.Index:
        used = [member.genes_used() for member in self.members_.values()]
        return used[0].append(used[1:]).unique()

    def score_design(self, design: Design) -> np.ndarray:
        total = np.zeros(len(design))
        for member, columns, weight in zip(self.members_.values(), self.columns_, self.weights_, strict=True):
            own = replace(design, genes=design.genes[:, columns], encoder=member.encoder_)
            if not member.encoder_.variables:
                own = replace(own, clinical=own.clinical[:, :0], codes=own.codes[:, :0])
            total += weight * member.score_design(own)
        return total
