"""Which sections of a result share a tab. It goes by their titles alone, so that it serves saved results too."""

MOST_TABS = 5
FILES = "Tables and files"
_GROUPS = {
    "Accuracy": (
        "ROC",
        "Calibration",
        "Recalibration",
        "Decision curves",
        "Metrics",
        "AUC over time",
        "Spread over splits",
        "Shuffled outcomes",
        "Agreement",
        "Added value",
        "Contest",
        "Curves",
    ),
    "Model": (
        "Trees",
        "Variables",
        "Metagenes",
        "Weights",
        "Genes",
        "Gene counts",
        "Boosting",
        "Panels",
        "Model card",
        "Nomogram",
        "Equation",
        "Choice of genes",
        "Interactions",
    ),
    "Genes": ("Signature", "Gene sets", "Stability"),
    "Patients": ("Patients", "Kaplan-Meier", "Cumulative incidence", "Populations", "Case mix", "Borrowed cohorts"),
    "Summary": ("Summary", "Subgroups"),
    "Assumptions": ("Proportional hazards", "Curved effects"),
    "Quality": ("PCA", "Distributions"),
}


def group_of(section: str) -> str:
    return next((group for group, members in _GROUPS.items() if section in members), section)


def tabs_of(sections: list[str]) -> dict[str, list[str]]:
    """Each tab's title and sections, in the order given. A section that is alone in its tab gives it its name."""
    groups: dict[str, list[str]] = {}
    for section in sections:
        groups.setdefault(group_of(section) if len(sections) > MOST_TABS else section, []).append(section)
    if len(groups) > MOST_TABS and {"Tables", "Download"} <= groups.keys():
        groups[FILES] = groups.pop("Tables") + groups.pop("Download")
    return {group if len(members) > 1 else members[0]: members for group, members in groups.items()}
