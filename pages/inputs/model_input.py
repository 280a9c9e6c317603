"""Choosing a frozen model: the example, one frozen in this workspace, or a file."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.inputs.file_input import kept_upload
from pages.state.session import current_tab, remembered
from pages.views.text import SHEET_WORDS, md
from prognos_core.analyses.parts.training_patients import is_training_cohort
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.titles import models_named
from prognos_core.data.sources.source import Source, Upload
from prognos_core.frozen.file import FORMAT, MODEL_FILE, MODEL_FILES, load_model
from prognos_core.frozen.model import Frozen
from prognos_core.readers.examples import EXAMPLES
from prognos_core.reports.tables import matrix_upload
from prognos_core.store.archive import SUFFIX

UPLOAD, FROZEN_HERE = "upload:", "frozen:"


def choices() -> dict[str, Any]:
    """What the user has chosen on the Patient page. One model serves all its tabs."""
    return current_tab().state.setdefault("patient/choices", {})


def cached[T](name: str, key: object, make: Callable[[], T]) -> T:
    """The last value made for this name, kept in this browser's workspace alone and never in a project file."""
    memory = current_tab().state.setdefault("patient/cache", {"not data": object()})
    if name not in memory or memory[name][0] != key:
        memory[name] = key, make()
    return memory[name][1]


def frozen_here() -> dict[str, tuple[str, Upload]]:
    """The name and the file of each model, by the cohort that it was trained on."""
    models = {}
    for (cohort, analysis), run in list(current_tab().runs.items()):
        if analysis == fit.name:
            name = run.result.provenance.settings["model"]
            stem = re.sub(r"\W+", "-", f"{cohort[:60]} {name}".lower()).strip("-")
            models[cohort] = name, Upload(stem + SUFFIX, run.result.files[MODEL_FILE])
    return models


def model_input() -> Source | None:
    own = frozen_here()
    menu = {UPLOAD: "Upload a model file…", **MODEL_FILES}
    menu |= {
        FROZEN_HERE + cohort: f"Frozen here: {models_named(name)} on {cohort}" for cohort, (name, _) in own.items()
    }
    way = remembered(
        st.selectbox,
        "Model",
        "way",
        UPLOAD,
        values=choices(),
        scope="patient",
        options=list(menu),
        format_func=menu.get,
    )
    if way == UPLOAD:
        how = {"label_visibility": "collapsed", "max_upload_size": FORMAT.largest // 10**6}
        return kept_upload("Model file", "model", choices(), "patient", **how)
    return own[way.removeprefix(FROZEN_HERE)][1] if way.startswith(FROZEN_HERE) else way


def sheet_words_input(known: dict[str, str], values: dict[str, Any], scope: str) -> dict[str, str]:
    """A field for each of these `SHEET_WORDS`, which shows what is known without it."""
    options, words = fit.settings.options(), {}
    for column, name in zip(st.columns(len(SHEET_WORDS)), known, strict=False):
        looks: dict[str, Any] = {
            "placeholder": known[name] or "Needed",
            "help": md(options[name].help),
            "max_chars": 120,
        }
        words[name] = remembered(column.text_input, options[name].title, name, "", values=values, scope=scope, **looks)
    return words


def ask_for_lacking(names: list[str]) -> None:
    lacking = ", ".join(fit.settings.options()[name].title.lower() for name in names)
    st.info(f"A patient's sheet must say what the model is for. Fill in: {lacking}.", icon=":material/edit:")


def open_model(source: Source) -> Frozen:
    return cached("model", source, lambda: load_model(source).parts)


def loaded_training(frozen: Frozen) -> Source | None:
    """The model's training cohort, if it is an example or the workspace has it."""
    if (example := frozen.card.lineage()[-1].example) in EXAMPLES:
        return example
    if frozen.card.source:
        return None
    for cohort in current_tab().workspace.cohorts.values():
        if is_training_cohort(frozen, cohort):
            return matrix_upload(cohort)
    return None
