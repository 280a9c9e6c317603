"""What can be asked of a Cox model."""

from pydantic import field_validator

from prognos_core.analyses.survival.naming import FACTOR_HELP, FactorSettings
from prognos_core.data.errors import PrognosError
from prognos_core.runtime.settings import setting

FEWEST_IMPUTATIONS, USUAL_IMPUTATIONS = 5, 20


class CoxSettings(FactorSettings):
    by: str | None = setting(None, "Factor", f"The factor of interest; by default the first covariate. {FACTOR_HELP}")
    adjust: tuple[str, ...] | None = setting(
        None, "Adjust for", "Further factors, named in the same way; by default the covariates."
    )
    subgroups: tuple[str, ...] = setting(
        (), "Subgroups", "Estimate the factor within the groups of each of these, and test the interaction."
    )
    reference: tuple[str, ...] = setting(
        (), "Compared with", "The level that the others are compared with, as in msi=MSS; by default a well-filled one."
    )
    merge: tuple[str, ...] = setting((), "Merge levels", "Levels that count as one, as in grade=1|2.")
    per: tuple[str, ...] = setting((), "Ratio per", "The step of a clinical number that a ratio is for, as in age=10.")
    strata: tuple[str, ...] = setting(
        (), "Strata", "Factors whose groups each have a baseline hazard of their own. They get no ratio."
    )
    varying: tuple[str, ...] = setting(
        (), "Ratio changes over time", "Factors that get one ratio up to a time, and another after it."
    )
    change_at: float | None = setting(
        None, "Time of the change", "By default the time by which half of the events had happened.", low=0
    )
    spline: tuple[str, ...] = setting(
        (), "Curved effect", "Numbers whose effect is a restricted cubic spline, with a test of linearity."
    )
    knots: int = setting(4, "Knots", "More knots let a spline bend more.", low=3, high=5)
    imputations: int = setting(
        0,
        "Imputations",
        f"Also fit all patients, with their gaps filled this many times; {USUAL_IMPUTATIONS} is usual, and 0 is off.",
        low=0,
        high=200,
    )

    @field_validator("imputations")
    @classmethod
    def _enough_to_pool(cls, count: int) -> int:
        if 0 < count < FEWEST_IMPUTATIONS:
            raise PrognosError(f"Pooling needs at least {FEWEST_IMPUTATIONS} `imputations`.", "imputations")
        return count

    def factors(self) -> tuple[str | None, ...]:
        return (self.by, *(self.adjust or ()), *self.subgroups, *self.strata)

    def idle(self) -> dict[str, str]:
        idle = self.idle_for(*self.factors())
        if not self.varying:
            idle["change_at"] = "no ratio is set to change over time"
        if not self.spline:
            idle["knots"] = "no effect is curved"
        return idle
