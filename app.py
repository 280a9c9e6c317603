"""The Prognos dashboard: navigation, nothing else."""

import streamlit as st

from pages.state import server, sign_in

# No Material icons here: Streamlit would fetch the open page's icon from Google for the browser tab.
PAGES = {
    "": {"start": "Start", "data": "Data"},
    "Explore a cohort": {"survival": "Survival", "subtypes": "Subtypes"},
    "Build and test models": {
        "network": "Network markers",
        "trees": "Survival trees",
        "clinical_genes": "Clinical + genes",
        "compare": "Compare",
    },
    "Several cohorts": {"across": "Across cohorts"},
    "Use and publish": {"patient": "Patient", "report": "Report"},
}


def main() -> None:
    from pages.frame.shell import show_page

    pages = {
        group: [st.Page(f"pages/{name}.py", title=title, url_path=name) for name, title in titles.items()]
        for group, titles in PAGES.items()
    }
    show_page(st.navigation(pages, expanded=True))


app = st.App(main, secrets=sign_in.settle(), middleware=server.MIDDLEWARE, lifespan=server.lifespan)
