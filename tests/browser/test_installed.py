"""The wheel, built through the sdist and run away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.browser.driver import serve


def test_the_wheel_holds_the_dashboard_and_its_examples(window, tmp_path):
    root = Path(__file__).parents[2]
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", str(tmp_path), str(root)]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["prognos_core"]

    where = [sys.executable, "-c", "from prognos_core.data.paths import DASHBOARD; print(DASHBOARD)"]
    assert subprocess.check_output(where, cwd=site, text=True).strip() == str(site / "prognos_core/dashboard")
    with serve(site) as server:
        app = window.open(server.url)
        app.example("leukemia_golub_train")
        app.expect_text("of 38 samples")
        window.close(app)
