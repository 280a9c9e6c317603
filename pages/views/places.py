"""Where the dashboard shows each analysis."""

from pages.state.session import current_tab, turn_to

# Its page, and that page's tabs with the title of the right one.
PLACES = {
    "survival": ("survival", "survival_task", "Curves"),
    "cox": ("survival", "survival_task", "Cox models"),
    "screen": ("survival", "survival_task", "Gene screen"),
    "ntp": ("subtypes", "subtypes", "Predict subtypes"),
    "signature": ("subtypes", "subtypes", "Derive a signature"),
    "markers": ("network", "network", "Find and test a signature"),
    "rank": ("network", "network", "Rank only"),
    "panel": ("network", "network", "Build a marker panel"),
    "trees": ("trees", "", ""),
    "added-value": ("clinical_genes", "", ""),
    "compare": ("compare", "compare_task", "Compare models"),
    "scores": ("compare", "compare_task", "Published scores"),
    "overfitting": ("compare", "compare_task", "Is it overfitted?"),
    "random-signatures": ("compare", "compare_task", "Better than random genes?"),
    "line-up": ("across", "across", "Line up"),
    "pool": ("across", "across", "One factor"),
    "pool-genes": ("across", "across", "Every gene"),
    "external-across": ("across", "across", "A frozen model"),
    "cross-cohort": ("across", "across", "Every method"),
    "fit": ("patient", "patient", "Freeze a model"),
    "external": ("patient", "patient", "External validation"),
}


def go_to(analysis: str) -> None:
    page, tabs, title = PLACES[analysis]
    current_tab().state[f"tabs/{tabs}"] = title
    turn_to(page)
