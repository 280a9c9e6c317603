"""One patient: the sample, and a form built from the model's clinical variables."""

import secrets
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.inputs.cohort.draft import Draft, ask_or_refuse, setting_input
from pages.inputs.file_input import kept_upload
from pages.inputs.model_input import cached, choices
from pages.state.session import current_tab, remembered
from pages.views.text import md
from prognos_core.analyses.patient.predict import PredictSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.applying import read_samples
from prognos_core.frozen.card import rounded_down
from prognos_core.frozen.file import EXAMPLE
from prognos_core.frozen.model import Frozen, FrozenRisk
from prognos_core.frozen.suitability import align
from prognos_core.methods.encoding import Variable
from prognos_core.readers.settings import DataSettings

_COLUMNS = 8
# The answers may come from a project file, which must not be able to name a path.
_ASKED = ("scale", "sheet", "decimal", "id_column")


def use_example() -> None:
    sample = Upload("example_patient.gct", (EXAMPLE / "example_patient.gct").read_bytes())
    choices().update(way="example", sample=sample)
    choices().pop("form", None)
    current_tab().reset_widgets()


def sample_input() -> Upload | None:
    help = "One patient's expression profile, in any format that the Data page reads."
    return kept_upload("Sample", "sample", choices(), "patient", help=help)


def _is_filled(values: dict[str, Any]) -> bool:
    return any(name.startswith("value/") and value is not None for name, value in values.items())


def _start_form(owner: list[str], values: dict[str, Any], **more: Any) -> None:
    choices()["form"] = {"owner": owner, "values": values, "scope": f"patient/{secrets.token_hex(4)}", **more}


def _form(frozen: Frozen, sample: Cohort) -> tuple[dict[str, Any], str]:
    """The values that were typed for this patient, and their widgets' scope. Another patient starts empty.

    Only the user can tell a corrected name from a new patient, so the last values come back only when asked for.
    """
    owner, last = [frozen.card.identity, sample.digest], choices().get("form", {})
    if last.get("owner") != owner:
        renamed = not len(frozen.genes) and last.get("owner", [""])[0] == owner[0]
        earlier = renamed and ([last["name"], last["values"]] if _is_filled(last["values"]) else last.get("earlier"))
        _start_form(owner, {}, name=sample.samples[0], earlier=earlier)
    form = choices()["form"]
    # In a container of its own, so that the fields keep their place and the focus when it goes.
    with st.container():
        if form.get("earlier") and not _is_filled(form["values"]):
            name, values = form["earlier"]
            st.button(
                md(f"I only corrected the name: bring back the values of “{name}”"),
                icon=":material/undo:",
                on_click=partial(_start_form, owner, values, name=form["name"]),
            )
    return form["values"], form["scope"]


def without_sample() -> Cohort:
    """The patient of a model that uses no genes."""
    label = "Patient's name or number"
    name = remembered(st.text_input, label, "name", "", values=choices(), scope="patient", max_chars=60)
    if not name.strip():
        st.info("This model needs no sample. Name the patient, then press Enter.", icon=":material/edit:")
        st.stop()
    st.caption("Another name starts another patient, with an empty form.")
    index = pd.Index([name.strip()], name="sample")
    return Cohort("", pd.DataFrame(index=index), pd.DataFrame(index=index))


def chosen_sample(frozen: Frozen, file: Upload) -> Cohort:
    """The file's one sample, or the one that the user picks."""
    draft = Draft(choices().setdefault("reading", {}).setdefault(file.digest, {}))
    with st.expander("If the scale was misread", type="compact"):
        setting_input(draft, "scale")
    data = DataSettings(expression=(file,), **{name: draft.values[name] for name in _ASKED if name in draft.values})
    try:
        cohort = cached("samples", (frozen.card.identity, data), lambda: read_samples(frozen, data))
    except PrognosError as error:
        ask_or_refuse(draft, error)
        st.stop()
    if len(cohort) == 1:
        return cohort
    names = list(cohort.samples)
    own: dict[str, Any] = {"values": choices(), "scope": "patient"}
    name = remembered(st.selectbox, "Which sample", f"which/{file.digest}", names[0], options=names, **own)
    return cohort.take(cohort.samples == name)


def _field(frozen: Frozen, variable: Variable, known: Any, **where: Any) -> Any:
    name, label = f"value/{variable.name}", md(frozen.card.heading(variable.name))
    default = None if pd.isna(known) else known
    options: list[Any] = list(variable.levels or frozen.reference.codes.get(variable.name, ()))
    if not options:
        span = f"{variable.low:g} to {variable.high:g}"
        where |= {"value": None, "step": 1.0, "format": "%g", "placeholder": span, "help": f"In training: {span}."}
        return remembered(st.number_input, label, name, None if default is None else float(default), **where)
    if default is not None and default not in options:
        options.append(default)
    return remembered(
        st.selectbox,
        label,
        name,
        default,
        options=[None, *options],
        format_func=lambda value: "Not known" if value is None else frozen.card.level(variable.name, value),
        placeholder="Choose",
        **where,
    )


def patient_form(frozen: Frozen, sample: Cohort) -> tuple[Cohort, float | None, float | None] | None:
    """The sample with the form's clinical values, the chosen time and the cut. None until the form is complete."""
    values, scope = _form(frozen, sample)
    where: dict[str, Any] = {"values": values, "scope": scope}
    from_file = align(frozen, sample).features.iloc[0]
    count = len(frozen.variables) + bool(frozen.card.horizon) + isinstance(frozen, FrozenRisk)
    width = min(max(count, 4), _COLUMNS)
    cells = (column for _ in range(0, count, width) for column in st.columns(width, vertical_alignment="bottom"))
    clinical, at, cut = {}, None, None
    for variable in frozen.variables:
        with next(cells):
            clinical[variable.name] = _field(frozen, variable, from_file[variable.name], **where)
    if isinstance(frozen, FrozenRisk) and (horizon := frozen.card.horizon):
        with next(cells):
            at = remembered(
                st.number_input,
                f"Time ({md(frozen.card.unit or 'time units')})",
                "time",
                horizon if horizon <= frozen.last_time else rounded_down(frozen.last_time),
                step=horizon / 4,
                format="%g",
                help=md(f"The time that the risk is for, up to {frozen.card.up_to(frozen.last_time)}."),
                **where,
            )
    if isinstance(frozen, FrozenRisk):
        with next(cells):
            option = PredictSettings.options()["cut"]
            looks: dict[str, Any] = {"value": None, "step": 0.05, "format": "%g", "placeholder": "Model's own"}
            looks |= {"min_value": option.low, "max_value": option.high, "help": option.help}
            cut = remembered(st.number_input, option.title, "cut", None, **looks, **where)
    if blank := [variable.name for variable in frozen.needed if clinical[variable.name] is None]:
        label = md(f"Go on without {', '.join(map(frozen.card.label, blank))}")
        help = "An unknown value counts as the training average, and the page says so."
        if not remembered(st.checkbox, label, f"without/{blank}", False, help=help, **where):
            st.info("Fill in the clinical values, or tick the box if some are not known.", icon=":material/edit:")
            return None
    table = pd.DataFrame(
        {name: [np.nan if value is None else value] for name, value in clinical.items()}, sample.samples
    )
    return replace(sample, clinical=table), at, cut
