"""Choosing a frozen model: the example, one frozen in this workspace, or a file."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from pages.widgets.file_input import kept_upload
from pages.widgets.session import current_workspace, remembered
from prognos_core.analyses.fit import MODEL_FILE, fit
from prognos_core.data.source import Source, Upload
from prognos_core.export.tables import safe_name
from prognos_core.frozen.archive import SUFFIX
from prognos_core.frozen.file import MODEL_FILES, load_model
from prognos_core.frozen.model import Frozen

UPLOAD, FROZEN_HERE = "upload:", "frozen:"
T = TypeVar("T")


def choices() -> dict[str, Any]:
    """What the user has chosen on the Patient page. One model serves all its tabs."""
    return current_workspace().state.setdefault("patient/choices", {})


def cached(name: str, key: object, make: Callable[[], T]) -> T:
    """The last value made for this name, kept in this browser's workspace alone and never in a project file."""
    memory = current_workspace().state.setdefault("patient/cache", {"not data": object()})
    if name not in memory or memory[name][0] != key:
        memory[name] = key, make()
    return memory[name][1]


def frozen_here() -> dict[str, Upload]:
    """By the name of the cohort that each was trained on."""
    return {
        cohort: Upload(safe_name(f"{cohort} {run.result.provenance.settings['model']}") + SUFFIX, content)
        for (cohort, analysis), run in list(current_workspace().runs.items())
        if analysis == fit.name and (content := run.result.files.get(MODEL_FILE))
    }


def model_input() -> Source | None:
    own = frozen_here()
    menu = {UPLOAD: "Upload a model file…", **MODEL_FILES}
    menu |= {FROZEN_HERE + cohort: f"Frozen here: {file.name.removesuffix(SUFFIX)}" for cohort, file in own.items()}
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
        return kept_upload(f"Model file ({SUFFIX})", "model", choices(), "patient", label_visibility="collapsed")
    return own[way.removeprefix(FROZEN_HERE)] if way.startswith(FROZEN_HERE) else way


def open_model(source: Source) -> Frozen:
    return cached("model", source, lambda: load_model(source))
