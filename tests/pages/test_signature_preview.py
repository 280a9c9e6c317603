from pathlib import Path

from streamlit.testing.v1 import AppTest

from pages.state import session
from pages.state.store import STORE
from tests.cohorts import make_cohort


def test_a_pasted_signature_is_shown_as_understood_before_the_run(monkeypatch, request):
    monkeypatch.setattr(session, "workspace_key", lambda: "pasting")
    request.addfinalizer(lambda: STORE.clear("pasting"))
    STORE.open("pasting").add_cohort(make_cohort(20, 10))
    app = AppTest.from_file(str(Path(__file__).parents[2] / "app.py"), default_timeout=120)
    app.switch_page("pages/subtypes.py").run()
    app.selectbox[0].set_value("paste:").run()
    app.text_area[0].set_value("TP53 high risk\nKi-67 high risk\nRPS27A low risk").run()
    shown = " ".join(caption.value for caption in app.caption).replace("\\", "")
    assert "**high risk**: TP53, MKI67. Measured here: 1 of 2." in shown
    assert "**low risk**: RPS27A. Measured here: 1 of 1." in shown
    assert "did not measure: MKI67." in shown
    assert not STORE.open("pasting").runs
