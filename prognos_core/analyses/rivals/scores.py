"""How do fixed scores compare in this cohort, and does mine say anything that theirs do not?"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from prognos_core.analyses.circularity import without_own_patients
from prognos_core.analyses.parts.modelling import model_for
from prognos_core.analyses.repeats import each_patient_once
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.adjusted import ALL, NOTHING, adjusted_ratios
from prognos_core.analyses.rivals.as_models import columns_of, described, fixed_model
from prognos_core.analyses.rivals.choosing import ScoreSettings, origins, scores_setting
from prognos_core.analyses.rivals.own_scores import is_model, own_score
from prognos_core.analyses.rivals.score import ColumnScore, Score, published_score
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Source, names_column
from prognos_core.frozen.file import MODEL_FILES
from prognos_core.methods.fixed_scores import WithScores
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.genes.published_scores import PROLIFERATION, PUBLISHED
from prognos_core.readers.genes.signature import SIGNATURES
from prognos_core.runtime.settings import setting
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan

_ONE_SCALE = ("sotiriou_grade", "vantveer_metastasis", "hoshida_liver_survival")
_RESERVED = ("sample", "score", "clinical", NOTHING, ALL)


class ScoresSettings(ScoreSettings):
    scores: tuple[str, ...] = scores_setting(
        "Their scores", "By default proliferation and, for an example, the scores of its disease.", main=True
    )
    mine: Source | None = setting(
        None,
        "My score",
        "A frozen model, a gene list with or without weights, or a clinical column. It is adjusted for the others, "
        "and always for proliferation.",
        main=True,
        library=lambda: MODEL_FILES | {name: SIGNATURES[name] for name in _ONE_SCALE},
        paste="AURKA 0.4\nMKI67 0.3\nESR1 -0.5",
    )
    folds: int = setting(5, "Folds", "Folds of cross-validation.", low=2, high=100)
    repeats: int = setting(2, "Repeats", "How often cross-validation is repeated.", low=1, high=1000)

    def applies_model(self) -> bool:
        return super().applies_model() or (self.mine is not None and is_model(self.mine))

    def plan(self) -> Plan:
        return Plan("k-fold", folds=self.folds, repeats=self.repeats, seed=self.seed)

    def my_score(self, cohort: Cohort) -> Score | None:
        if (mine := self.mine) is None:
            return None
        if isinstance(mine, str):
            column = mine in cohort.clinical
            if column or names_column(mine) or not (mine in MODEL_FILES | SIGNATURES or Path(mine).exists()):
                return self.ready([f"clinical:{mine}" if column else mine], cohort)[0]
        return own_score(mine, self.average_absent).on(cohort)


def usable(name: str, cohort: Cohort) -> Score:
    """A published score that this cohort can compute and judge."""
    score = published_score(name).on(cohort)
    if cohort.outcome:
        without_own_patients(cohort, origins([score]))
    return score


def _disease_scores(cohort: Cohort) -> list[str]:
    example = EXAMPLES.get(cohort.origin.value("--example"))
    disease = example.disease.lower() if example else ""
    return [name for name, score in PUBLISHED.items() if score.disease in disease]


def suggested(cohort: Cohort) -> tuple[str, ...]:
    """Where a form starts."""
    names = []
    for name in [*_disease_scores(cohort), PROLIFERATION]:
        with suppress(PrognosError):
            names.append(usable(name, cohort).name)
    return tuple(names)


def _chosen(cohort: Cohort, settings: ScoresSettings) -> tuple[Score | None, list[Score], dict[str, str]]:
    """Mine, theirs, and why any score that nobody asked for by name was left out."""
    mine, theirs = settings.my_score(cohort), settings.ready([*settings.scores, *settings.own_names()], cohort)
    unasked = [] if theirs else _disease_scores(cohort)
    unasked += [PROLIFERATION] if mine or not theirs else []
    skipped = {}
    for name in unasked:
        if name not in [score.name for score in (mine, *theirs) if score]:
            try:
                theirs.append(usable(name, cohort))
            except PrognosError as error:
                skipped[name] = str(error)
    if not (mine or theirs):
        raise PrognosError(f"No score is left to compute. Name some (`scores`). {skipped[PROLIFERATION]}")
    if mine and mine.name in [score.name for score in theirs]:
        raise PrognosError(f"'{mine.name}' is both `mine` and one of the others. Give it once, or rename one.")
    if taken := [score.name for score in (mine, *theirs) if score and score.name in _RESERVED]:
        raise PrognosError(f"A score cannot be called '{taken[0]}'. Give its file or column another name.")
    return mine, theirs, skipped


def _held_out(cohort: Cohort, settings: ScoresSettings, scores: list[Score], has_mine: bool) -> Numbers:
    """Each score alone and with the covariates; and what the first, if it is mine, adds to all the others."""

    def combined(members: list[Score]) -> WithScores:
        columns = columns_of(members)
        return WithScores(model_for(cohort, settings, "clinical", clinical=(*cohort.covariates, *columns)), columns)

    models = {f"alone:{score.name}": fixed_model(cohort, settings, score) for score in scores}
    if cohort.covariates:
        models |= {"with:clinical": combined([])} | {f"with:{score.name}": combined([score]) for score in scores}
    if contest := has_mine and len(scores) > 1:
        models |= {"theirs": combined(scores[1:]), "both": combined(scores)}
    genes = cohort.genes.isin([gene for score in scores for gene in score.genes])
    features = replace(cohort, expression=cohort.expression.loc[:, genes]).features()
    held_out = validate(models, features, cohort.target(), settings.plan())
    judged = Scores(held_out)
    table = judged.metric()
    if cohort.covariates:
        gains = judged.difference("with:clinical").set_axis(["gain", "gain_low", "gain_high"], axis=1)
        table = table.join(gains[gains.index.str.startswith("with:")])
    table = table[table.index.str.contains(":")]
    kinds, names = zip(*(name.split(":", 1) for name in table.index), strict=True)
    keys = pd.DataFrame({"score": names, "with_clinical": [kind == "with" for kind in kinds], "metric": judged.primary})
    return {
        "performance": keys.join(table.reset_index(drop=True)),
        "gain": judged.difference("theirs").loc["both"].to_dict() if contest else None,
        "failures": list(dict.fromkeys(reason for *_, reason in held_out.failures)),
    }


def compute(cohort: Cohort, settings: ScoresSettings) -> Numbers:
    """Every sample is scored. Only the patients whom no score was derived from are judged."""
    mine, theirs, skipped = _chosen(cohort, settings)
    scores = [mine, *theirs] if mine else theirs
    values = pd.DataFrame({score.name: score.of(cohort) for score in scores})
    if len(constant := values.columns[values.nunique() < 2]):
        raise PrognosError(f"'{constant[0]}' has no two different values among these patients. Leave it out.")
    rows = [(score.name, score.listed, len(score.genes), values[score.name].count()) for score in scores]
    coverage = pd.DataFrame(rows, columns=["score", "genes", "measured", "samples"])
    numbers = {
        "scores": values.rename_axis("sample").reset_index(),
        "described": described(scores),
        "columns": [score.name for score in scores if isinstance(score, ColumnScore)],
        "mine": mine and mine.name,
        "skipped": skipped,
        "coverage": coverage.assign(share=coverage["measured"] / coverage["genes"]),
        "correlations": values.corr("spearman").rename_axis("score").reset_index(),
    }
    if cohort.outcome is None:
        return numbers
    cohort, notes = each_patient_once(cohort)
    cohort, checks = without_own_patients(cohort, origins(scores))
    cohort = replace(cohort, covariates=tuple(name for name in cohort.covariates if name not in numbers["columns"]))
    numbers |= _held_out(cohort, settings, scores, mine is not None)
    if mine:
        judged = values.loc[cohort.samples]
        numbers["adjusted"] = adjusted_ratios(cohort, judged[mine.name], dict(judged.drop(columns=mine.name).items()))
    return numbers | {"checks": [vars(check) for check in checks], "notes": notes, "covariates": cohort.covariates}
