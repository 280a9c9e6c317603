"""Choosing the user's own scores: files, what was made in this workspace, and clinical columns."""

from functools import partial
from typing import Any

import streamlit as st

from pages.inputs.file_input import MOST_MEGABYTES, kept_upload
from pages.inputs.model_input import frozen_here
from pages.inputs.signature_preview import show_signature
from pages.state.session import current_tab, remembered
from pages.views.text import md
from prognos_core.analyses.rivals.choosing import score_columns
from prognos_core.analyses.rivals.own_scores import is_model
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.sources.source import Source, Upload, source_name
from prognos_core.runtime.settings import Option

_NONE, _UPLOAD, _PASTE = "None", "Upload a model or a gene list…", "Paste a gene list…"


def _made_here(cohort: Cohort | Cohorts) -> dict[str, Source]:
    """By title. What was made on this cohort is not offered, since it cannot be judged here."""
    signatures, models = current_tab().workspace.signatures.items(), frozen_here().items()
    made = [(f"Frozen here: {models_named(name)} on {home}", file, home) for home, (name, file) in models]
    made += [(f"Derived here: {name}", file, home) for name, (file, home) in signatures]
    return {title: file for title, file, home in made if home != cohort.name}


def own_scores_input(option: Option, draft: dict[str, Any], cohort: Cohort | Cohorts, scope: str) -> tuple[Source, ...]:
    """Each file that is uploaded joins one list, from which it can be dropped."""
    tab, scope = current_tab(), f"{scope}/{option.name}"
    memory = tab.state.setdefault(f"files/{scope}", {"uploads": {}, "round": 0})
    made, given = _made_here(cohort), tuple(draft.get(option.name, ()))
    if memory.get("value") != given:
        # The draft was set from elsewhere, by an earlier run or a project.
        titles = {file: title for title, file in made.items()}
        memory["uploads"] |= {source_name(file): file for file in given if file not in titles}
        memory.update(chosen=[titles.get(file, source_name(file)) for file in given], round=memory["round"] + 1)
    key = f"{tab.generation}/{scope}/{memory['round']}"

    def keep() -> None:
        new = {file.name: Upload(file.name, file.getvalue()) for file in st.session_state[key]}
        memory["uploads"] |= new
        memory.update(chosen=list(dict.fromkeys([*memory["chosen"], *new])), round=memory["round"] + 1)

    files = made | memory["uploads"]
    looks: dict[str, Any] = {"options": list(files), "help": md(option.help), "placeholder": "None"}
    chosen = remembered(st.multiselect, option.title, "chosen", [], values=memory, scope=key, **looks)
    looks = {"accept_multiple_files": True, "max_upload_size": MOST_MEGABYTES, "label_visibility": "collapsed"}
    st.file_uploader(f"Files of {option.title.lower()}", key=key, on_change=keep, **looks)
    memory["value"] = tuple(files[title] for title in chosen)
    return memory["value"]


def mine_input(option: Option, draft: dict[str, Any], cohort: Cohort, scope: str) -> Source | None:
    """One score, of any kind."""
    scope = f"{scope}/{option.name}"
    menu: dict[str, Source | None] = {_NONE: None, **_made_here(cohort), _UPLOAD: None, _PASTE: None}
    menu |= {f"Column: {cohort.label(name)}": f"clinical:{name}" for name in score_columns(cohort)}
    menu |= {title: name for name, title in (option.library() if option.library else {}).items()}
    memory, value = current_tab().state.setdefault(f"file/{scope}", {}), draft.get(option.name)
    if memory.get("value", ...) != value:
        memory.clear()
        way = next((title for title, source in menu.items() if source == value), _UPLOAD)
        memory |= {"way": way, "file": value if way == _UPLOAD and isinstance(value, Upload) else None}
    ask = partial(remembered, values=memory, scope=scope)
    way = ask(st.selectbox, option.title, "way", _NONE, options=list(menu), help=md(option.help))
    value = menu[way]
    if way == _UPLOAD:
        value = kept_upload(f"{option.title} file", "file", memory, scope, label_visibility="collapsed")
    elif way == _PASTE:
        text = ask(st.text_area, "Genes, each with its weight if it has one", "text", "", placeholder=option.paste)
        value = Upload("pasted_genes.txt", text.encode()) if text.strip() else None
    if isinstance(value, Upload) and not is_model(value):
        show_signature(value, cohort, memory)
    memory["value"] = value
    return value


# By the name of the setting.
SCORE_INPUTS = {"own_scores": own_scores_input, "mine": mine_input}
