"""What a notebook, an editor and a type checker see of the package."""

import inspect
import pickle
import pydoc
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import prognos_core
from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.readers.settings import DataSettings
from tests.cohorts import make_cohort
from tests.write_stub import STUB, stub

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("command", [*COMMANDS, None])
def test_a_function_shows_each_keyword_with_its_default_and_help(command):
    function = getattr(prognos_core, COMMANDS[command][0].split(":")[1] if command else "load_cohort")
    options = (load_analysis(command).settings if command else DataSettings).options()
    parameters, manual = inspect.signature(function).parameters, pydoc.render_doc(function)
    assert {name: parameters[name].default for name in options} == {n: option.default for n, option in options.items()}
    assert all(f"{name}: {option.help.split()[0]}" in manual for name, option in options.items())
    assert "values" not in parameters
    assert function.__name__ in dir(prognos_core)
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_stub_is_current():
    assert STUB.read_text("utf-8") == stub(), "Run `make stub`."


def test_importing_and_listing_the_names_loads_no_numerical_library():
    code = "import sys, prognos_core; dir(prognos_core); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=STUB.parents[1]).returncode == 0


def test_a_mistyped_keyword_is_told_the_nearest():
    with pytest.raises(prognos_core.PrognosError, match=r"no setting 'adjsut'\. Try `adjust`"):
        prognos_core.cox(None, adjsut="age")


def test_a_cohort_and_a_result_display_users_text_as_text():
    cohort = make_cohort(20, 10)
    cohort = replace(cohort, name=MARKUP, clinical=cohort.clinical.assign(**{MARKUP: 1.0}))
    result = prognos_core.Result(MARKUP, title=MARKUP, notes=[MARKUP])
    result.add_table(MARKUP, pd.DataFrame({MARKUP: [MARKUP, *range(1000)]}), MARKUP)
    result.add_figure("late", lambda: pytest.fail("Displaying draws nothing."), "A figure", "")
    for shown, words in ((cohort, "20 patients"), (result, "late")):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        assert not page.find("img")
        assert page.text.count(MARKUP) > 1
        assert words in page.text
        assert len(page.find_all("tr")) < 15


def test_data_without_a_keyword_are_refused():
    with pytest.raises(prognos_core.PrognosError, match="`expression`"):
        prognos_core.load_cohort(pd.DataFrame({"a": [1]}))
