"""Which combinations of metagenes and clinical factors set a patient's outlook, and how sure is that?"""

from typing import Any

from sklearn.base import clone

from prognos_core.analyses.parts.modelling import CutSettings, model_for
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.trees.metagenes import metagene_tables
from prognos_core.analyses.trees.patients import PERSONAL_CURVES, each_once, patient_tables
from prognos_core.analyses.trees.structure import tree_tables
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Source
from prognos_core.readers.genes.signature import GENE_SETS, read_gene_sets
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.settings import setting
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores

_GROWING = "Growing trees on all patients"


class TreeSettings(CutSettings):
    metagenes: int = setting(
        200, "Metagenes", "How many clusters the 3,000 most variable genes form.", low=1, high=2000, main=True
    )
    depth: int | None = setting(
        None, "Levels of splits", "By default 3; from 256 patients 4, and from 512 patients 5.", low=1, high=5
    )
    min_leaf: int = setting(
        5, "Smallest leaf", "The fewest patients that a split may leave on one side.", low=1, main=True
    )
    subsamples: int = setting(
        150, "Subsamples", "How many forests are averaged. As published, there is one on everyone.", low=10, high=2000
    )
    gene_sets: Source = setting(
        "msigdb_selection", "Gene sets", "A GMT file, to say what metagenes are enriched in.", library=lambda: GENE_SETS
    )

    def idle(self) -> dict[str, str]:
        return super().idle() | ({"subsamples": "as published, there is one forest"} if self.as_published else {})


def tree_models(cohort: Cohort, settings: TreeSettings) -> dict[str, Any]:
    """The trees on everything come first, and the clinical regression last."""
    growth = {"n_metagenes": settings.metagenes, "depth": settings.depth, "min_leaf": settings.min_leaf}
    growth |= {} if settings.as_published else {"subsamples": settings.subsamples}
    genes, clinical = len(cohort.genes) > 0, len(cohort.covariates) > 0
    offered = {"combined": genes and clinical, "genomic": genes, "clinical": clinical}
    unpublished = settings.replace(as_published=False)  # The regressions are yardsticks, and no part of the paper.
    return {
        f"{kind} trees": model_for(cohort, settings, "trees", predictors=kind, **growth)
        for kind, possible in offered.items()
        if possible
    } | {
        f"{name} {cohort.target().regression}": model_for(cohort, unpublished, name)
        for name, possible in (("ridge", genes), ("clinical", clinical))
        if possible
    }


def compute(cohort: Cohort, settings: TreeSettings) -> Numbers:
    models = tree_models(cohort, settings)
    if not models:
        raise PrognosError(
            "Trees need genes or clinical covariates. Load an expression matrix, or choose `covariates`."
        )
    gene_sets, plan = read_gene_sets(settings.gene_sets), settings.plan()
    # Unless as published, leave-one-out serves only the personal curves, so only one model pays for it.
    judging = settings if plan.pooled else settings.replace(leave_one_out=False)
    features, target = cohort.features(), cohort.target()
    # In splits of the validation, the fit to all patients costs about two, and a personal curve's fit a half.
    splits, (validation, shuffles) = len(judging.plan().draw(target)), stages_of(judging)
    curves = len(each_once(plan).draw(target)) / 2
    foresee(validation, (_GROWING, 2 / splits), (PERSONAL_CURVES, curves / splits), shuffles)
    scores = Scores(validate(models, features, target, judging.plan()))
    report(_GROWING)
    fitted = {name: clone(model).fit(features, target) for name, model in models.items() if name.endswith("trees")}
    main, model = next(iter(fitted.items()))
    tables = metagene_tables(cohort, model, gene_sets) if len(model.questions.metagenes) else {}
    return {
        "tables": tables | tree_tables(cohort, fitted) | patient_tables(cohort, models[main], plan),
        "performance": measure(cohort, scores, models, judging, [main]),
        "clusterings": len(model.groves_),
        "min_bayes_factor": model.min_bayes_factor,
    }
