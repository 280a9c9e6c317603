import ast
import re
from pathlib import Path

import pytest

import prognos_core
from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.cli import main
from prognos_core.data.errors import PrognosError
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.several.settings import SeveralSettings
from prognos_core.reports.wording import LaunchSettings, command_words

CORE = Path(prognos_core.__file__).parent


@pytest.fixture(scope="module")
def texts():
    """Every text in the core but docstrings and the command's own, each with its place."""
    found = []
    for path in set(CORE.rglob("*.py")) - set(CORE.glob("cli/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.append((f"{path.relative_to(CORE)}:{node.lineno}", node.value))
    return found


@pytest.mark.slow
def test_no_message_speaks_of_one_interface(texts):
    # A flag on its own is a word of a command that is being built.
    sentences = [(place, text) for place, text in texts if not re.fullmatch(r"--[a-z-]+", text)]
    assert sorted(place for place, text in sentences if re.search(r"(^|[ (])--[a-z]|[ (]--$|Data page", text)) == []


def test_every_reference_names_a_setting(texts):
    classes = [LaunchSettings, DataSettings, SeveralSettings, *(load_analysis(name).settings for name in COMMANDS)]
    known = {name for settings in classes for name in settings.options()}
    named = {(place, name) for place, text in texts for name in re.findall(r"`([a-z][\w-]*)[=`]", text)}
    assert len(named) > 50
    assert sorted((place, name) for place, name in named if name not in known) == []


@pytest.mark.parametrize(
    ("message", "spelled"),
    [
        ("Use `folds=4` or `event_value`.", "Use --folds 4 or --event-value."),
        ("Use `read_as=['age:>89=90', 'a`b:1=NA']`.", "Use --read-as 'age:>89=90,a`b:1=NA'."),
        ("""Use `event_value="it's"`, `positive='-'`.""", """Use --event-value 'it'"'"'s', --positive=-."""),
        ("Column 'the `time` left' is patients' own (`time`).", "Column 'the `time` left' is patients' own (--time)."),
        ("No gene is called `tp`.", "No gene is called `tp`."),
    ],
)
def test_the_command_spells_references_as_flags_and_leaves_the_users_text(message, spelled):
    assert command_words(message, "validate") == spelled


def test_python_is_told_of_keywords_and_the_command_of_flags(tmp_path, capsys):
    example = "leukemia_golub_train"
    with pytest.raises(PrognosError, match=r"\(`label`\)"):
        load_cohort(example=example, label="absent")
    assert main(["inspect", "--example", example, "--label", "absent", "--out", str(tmp_path)]) == 2
    assert "(--label)" in capsys.readouterr().err
    assert main(["inspect", "--example", example, "--out", str(tmp_path)]) == 0
    assert "(--scale log)" in (tmp_path / "notes.tsv").read_text()
    assert any("`scale='log'`" in note.message for note in load_cohort(example=example).notes)
