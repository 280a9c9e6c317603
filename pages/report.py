"""The study report with its zip, and the project file."""

from dataclasses import replace

import streamlit as st

from pages.frame.shell import header
from pages.inputs.main_text import arrange, chosen_keys
from pages.inputs.work.project_file import project_panel
from pages.state.figure_styles import as_typed
from pages.state.session import current_tab, remembered
from pages.views.result import ZIP_HOLDS, download, is_current, lazy_tabs, show_figure, show_table
from pages.views.text import guarded, md, page_words
from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.data.cohorts import SEVERAL, Cohorts
from prognos_core.reports.blocks import Picture
from prognos_core.reports.html import REPORT_HOLDS, table_html
from prognos_core.reports.paper.outline import Outline
from prognos_core.reports.study import Entry, Study, outline, tried
from prognos_core.reports.study_files import study_html, study_word, study_zip

here = current_tab()


def is_of_these_cohorts(entry: Entry) -> bool:
    if isinstance(entry.cohort, Cohorts):
        return entry.cohort.are_among(here.workspace.cohorts.values())
    return is_current(entry.result, entry.cohort)


def choose_results() -> list[Entry] | None:
    """None if there is nothing to choose from. A result of a cohort that has changed since is not offered."""
    entries = [
        Entry(cohort, run.settings, run.result)
        for (name, _), run in list(here.runs.items())
        if (cohort := run.result.cohort if name == SEVERAL else here.workspace.cohorts.get(name)) is not None
    ]
    current = [entry for entry in entries if is_of_these_cohorts(entry)]
    if len(current) < len(entries):
        st.caption(f"Results left out because their cohort has changed since: {len(entries) - len(current)}.")
    chosen = []
    for entry in current:
        result, name, command = entry.result, entry.cohort.name, entry.result.provenance.analysis
        # The description of a cohort runs by itself, and the report has its main tables anyway.
        wanted, key = command != "inspect", f"report/{name}/{command}"
        label = md(result.title) + ("" if name == SEVERAL else f" :gray[({md(name)})]")
        if remembered(st.checkbox, label, key, wanted, help=md(page_words(result.summary, command))):
            chosen.append(entry)
    return chosen if current else None


def show_main_text(plan: Outline) -> None:
    for block in map(plan.numbered, plan.main):
        with guarded():
            if isinstance(block.content, Picture):
                show_figure(block.content.draw(), block.label, block.caption, block.content.reading)
            else:
                st.markdown(f"**{md(block.caption)}**")
                st.html(table_html(block.content))


def preview(study: Study, plan: Outline) -> None:
    titles = ["Main text", "Preview", "Methods", "All that was tried", "Checklists"]
    title, tab = lazy_tabs(titles, "report_preview")
    with tab:
        if title == "Main text":
            st.caption("These follow the findings, patient flow (Table 1) and methods. The rest go in the supplement.")
            with st.container(gap="xsmall"):
                arrange(plan)
        elif title == "Preview":
            show_main_text(plan)
        elif title == "Methods":
            paragraphs, references = plan.methods()
            st.markdown(
                "\n\n".join((f"**{md(each.lead)}** " if each.lead else "") + md(each.text) for each in paragraphs)
            )
            st.caption("  \n".join(md(f"[{number}] {text}") for number, text in enumerate(references, 1)))
        elif title == "All that was tried":
            runs = tried(study)
            titles = [load_analysis(name).title if name in COMMANDS else name for name in runs["analysis"]]
            shown = runs.assign(analysis=titles).drop(columns="command")
            about = "The download has each run's command too."
            show_table(runs, "tried", "Every run that finished here, reported or not", about, shown)
        else:
            for name, table in plan.checklists().items():
                show_table(table, name.lower(), f"{name} checklist")


def study_report() -> None:
    left, right = st.columns([3, 2])
    with left.container(gap="xsmall"):
        heading = st.empty()
        entries = choose_results()
    if entries is None:
        st.info("There is no result to report yet. Run an analysis, or open a project file.", icon=":material/info:")
        st.page_link("pages/start.py", label="Start from an example", icon=":material/play_arrow:")
        return
    heading.markdown("Results to include")
    with right:
        title = remembered(st.text_input, "Title", "report/title", "Study report", max_chars=200)
        study = Study(
            title.strip() or "Study report",
            entries,
            list(here.workspace.history),
            list(here.workspace.cohorts.values()),
        )
        plan = outline(study)
        plan.keys = chosen_keys(plan.exhibits)
        study = replace(study, main=plan.keys)
        whole = study.restyled(as_typed())
        with st.container(horizontal=True):
            download("Report (Word)", lambda: study_word(whole), "report.docx", type="primary", disabled=not entries)
            download("Report (HTML)", lambda: study_html(whole), "report.html", disabled=not entries)
            download("Tables, figures and slides (zip)", lambda: study_zip(whole), "report.zip", disabled=not entries)
        st.caption(REPORT_HOLDS)
        st.caption(ZIP_HOLDS)
    if entries:
        preview(study, plan)


header("Report", "For a paper, a reviewer or your future self")
task, tab = lazy_tabs(["Study report", "Project file"], "report")
with tab, guarded():
    if task == "Study report":
        study_report()
    else:
        project_panel()
