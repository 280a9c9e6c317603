"""Finding scores by the names that a user gives them."""

from collections.abc import Iterable, Sequence
from typing import Any

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.rivals.own_scores import is_model, own_score, score_name
from prognos_core.analyses.rivals.score import ColumnScore, Score, published_score
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import MODELS
from prognos_core.readers.genes.published_scores import PUBLISHED, SCORE_TITLES
from prognos_core.runtime.settings import setting


def score_columns(cohort: Cohort) -> list[str]:
    """The clinical columns that could be scores."""
    ordered = [name for name, values in cohort.clinical.items() if values.dtype != "category" or values.cat.ordered]
    return [name for name in ordered if _can_score(ColumnScore(name=name, title=name), cohort)]


def _can_score(score: Score, cohort: Cohort) -> bool:
    try:
        score.on(cohort)
    except PrognosError:
        return False
    return True


def scores_setting(title: str, text: str, **hints: Any) -> Any:
    return setting(
        (),
        title,
        f"{text} Published: {', '.join(PUBLISHED)}; or a clinical column.",
        options=lambda cohort: list(dict.fromkeys([*PUBLISHED, *score_columns(cohort)])),
        labels=SCORE_TITLES,
        **hints,
    )


def published_setting(title: str, text: str) -> Any:
    """For several cohorts, whose columns differ."""
    return setting((), title, text, main=True, options=lambda _: list(PUBLISHED), labels=SCORE_TITLES)


def average_absent_setting(**hints: Any) -> Any:
    return setting(
        False,
        "Take absent variables as average",
        "Where a cohort lacks one of a frozen model's variables, give all its patients the training average. The "
        "result is then of the model without that variable.",
        **hints,
    )


class ScoreSettings(AnalysisSettings):
    """For an analysis that takes fixed scores by name."""

    own_scores: tuple[Source, ...] = setting(
        (), "Your own scores", "Gene lists, tables of weights or frozen models. Each is called after its file."
    )
    average_absent: bool = average_absent_setting()

    def idle(self) -> dict[str, str]:
        return super().idle() | ({} if self.applies_model() else {"average_absent": "no score is a frozen model"})

    def applies_model(self) -> bool:
        return any(map(is_model, self.own_scores))

    def own_names(self) -> dict[str, Source]:
        own: dict[str, Source] = {}
        for source in self.own_scores:
            if (name := score_name(source)) in (*own, *PUBLISHED, *MODELS):
                raise PrognosError(f"Another score or a model is called '{name}'. Rename the file in `own_scores`.")
            own[name] = source
        return own

    def score(self, name: str) -> Score:
        """Published, one of `own_scores`, or else a clinical column. It is not yet `on` a cohort."""
        name = name.removeprefix("score:")
        if name in (own := self.own_names()):
            return own_score(own[name], self.average_absent)
        if name.lower() in PUBLISHED:
            return published_score(name.lower())
        return ColumnScore(name=(column := name.removeprefix("clinical:")), title=column)

    def ready(self, names: Iterable[str], cohort: Cohort) -> list[Score]:
        scores = [self.score(name) for name in names]
        for score in scores:
            if isinstance(score, ColumnScore) and score.name.casefold() not in map(str.casefold, cohort.clinical):
                raise PrognosError(
                    f"There is no score '{score.name}'. Choose from {some([*self.own_names(), *PUBLISHED], 30)} or the "
                    "clinical columns, or give its file (`own_scores`)."
                )
        return list({ready.name: ready for ready in (score.on(cohort) for score in scores)}.values())


def origins(scores: Sequence[Score]) -> list[Signature]:
    return list({score.name: score.origin for score in scores if score.origin is not None}.values())
