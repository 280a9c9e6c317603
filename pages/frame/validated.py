"""What a validation leaves the user with: the model with its results, and perhaps a recalibrated one."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from pages.inputs.model_input import UPLOAD, choices
from pages.state.session import current_tab, turn_to
from pages.views.result import download
from prognos_core.analyses.result import Result
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, RECALIBRATED_FILE
from prognos_core.store.archive import SUFFIX

_FILES = {
    MODEL_FILE: (
        "validated",
        "The model, with these results",
        "Its predictions are unchanged. Its card and each patient's sheet say how it fared here.",
    ),
    RECALIBRATED_FILE: (
        "recalibrated",
        "A recalibrated model",
        "The same score with this cohort's risks, endpoint and platform. It needs a validation of its own.",
    ),
}


def _use(file: Upload) -> None:
    tab = current_tab()
    choices().update(way=UPLOAD, model=file)
    tab.state["tabs/patient"] = "One patient"
    tab.reset_widgets()
    turn_to("patient")


def _keep_models(result: Result) -> None:
    stem = PurePath(result.provenance.settings["model"]).name.removesuffix(SUFFIX).removesuffix("-validated")
    for file, (word, title, text) in _FILES.items():
        if file in result.files:
            name, content = f"{stem}-{word}{SUFFIX}", partial(result.files.__getitem__, file)
            st.markdown(f"**{title}.** {text}")
            with st.container(horizontal=True):
                download(f"Save the {word} model", content, name)
                if st.button("Use it for a patient", f"use/{word}"):
                    _use(Upload(name, content()))


VALIDATED_VIEWS = {"Keep the model": _keep_models}
