"""The list of analyses. It imports none of them, so that `prognos --help` is instant."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prognos_core.analyses.base import Analysis

# Subcommand: ("module:analysis" under prognos_core.analyses, one line of help).
ANALYSES = {
    "inspect": ("cohort.inspect_telling:inspect", "show how the files were understood, with quality checks"),
    "survival": ("survival.split_telling:survival", "Kaplan-Meier curves by a gene, a score or a clinical factor"),
    "cox": (
        "cox.models_telling:cox",
        "crude and adjusted hazard ratios, with subgroups and a proportional-hazards check",
    ),
    "screen": ("survival.screen_telling:screen", "fit a Cox model for every gene, with false discovery rates"),
    "ntp": ("subtypes.ntp_telling:ntp", "predict subtypes from a signature (nearest template prediction)"),
    "signature": ("subtypes.signature_telling:derive_signature", "derive a signature from labelled samples"),
    "rank": ("network.rank_telling:rank", "rank genes by NetRank or a rival, and draw the top ones' power graph"),
    "markers": (
        "network.markers_telling:markers",
        "find a signature by NetRank, and test it against rivals and controls",
    ),
    "panel": ("network.panel_telling:panel", "reduce a few markers and clinical factors to a validated panel"),
    "validate": (
        "evaluation.validate_telling:validate",
        "estimate how well models predict patients they have not seen",
    ),
    "trees": (
        "trees.forests_telling:trees",
        "grow Bayesian trees on metagenes, with a survival curve for each patient",
    ),
    "added-value": (
        "evaluation.added_value_telling:added_value",
        "ask whether the genes add to the clinical variables",
    ),
    "compare": ("evaluation.compare_telling:compare", "compare models on shared splits, with a verdict"),
    "scores": ("rivals.scores_telling:scores", "compute published scores, and adjust your own score for them"),
    "overfitting": (
        "evaluation.overfitting_telling:overfitting",
        "show a model on training, held-out and shuffled outcomes",
    ),
    "random-signatures": (
        "evaluation.random_signatures_telling:random_signatures",
        "test a signature against random genes",
    ),
    "fit": ("patient.fit_telling:fit", "freeze a model into one .prognos file"),
    "external": ("across.external_telling:external", "validate a frozen model on another cohort"),
    "predict": ("patient.predict_telling:predict", "apply a frozen model to new samples"),
}
# The same for those that take several cohorts.
ACROSS = {
    "line-up": ("across.lined_up.overview_telling:line_up", "show several cohorts' genes, endpoints and patients"),
    "pool": ("across.pool.factor_telling:pool", "pool the hazard ratio of a gene, score or factor over cohorts"),
    "pool-genes": ("across.pool.genes_telling:pool_genes", "pool every gene's hazard ratio over cohorts"),
    "external-across": (
        "across.transfer.frozen_model_telling:external_across",
        "validate a frozen model in several cohorts, and pool the results",
    ),
    "cross-cohort": (
        "across.transfer.every_method_telling:cross_cohort",
        "train each method on some cohorts, and test it on another",
    ),
}
COMMANDS = ANALYSES | ACROSS


def load_analysis(name: str) -> Analysis[Any]:
    module, attribute = COMMANDS[name][0].split(":")
    return getattr(importlib.import_module(f"prognos_core.analyses.{module}"), attribute)
