"""The spine, as a user meets it."""

import io
import zipfile

import psutil
from playwright.sync_api import expect

UNC = "breast_unc_gse1992"
VERDICT = "117 of 124 samples get a confident call"


def test_it_listens_on_loopback_only(server):
    listening = [c.laddr.ip for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


def test_one_click_gives_a_result_that_survives_switches_downloads_and_a_refresh(app):
    app.example(UNC)
    app.expect_text(VERDICT)
    cells = app.traces()[0]
    assert (len(cells["z"]), len(cells["z"][0])) == (344, 124)

    app.unfold()
    app.choose("Distance", "pearson")
    app.expect_text("This result is stale")
    app.go("Start")
    app.go("Subtypes")
    app.tab("Download")
    archive = zipfile.ZipFile(io.BytesIO(app.download("Everything")))
    assert {"predictions.tsv", "report.html", "provenance.json"} <= set(archive.namelist())
    app.page.reload()
    app.settle()
    app.expect_text(VERDICT)
    app.expect_text("This result is stale")
    app.click("Run")
    expect(app.main).not_to_contain_text("stale")
    app.expect_text(f"prognos ntp --example {UNC} --signature vantveer_er --truth er --distance pearson")


def test_a_figure_saves_as_the_same_file_from_any_window_with_all_that_was_typed(visit):
    app = visit("survival")
    app.click("Use the example")
    app.click("Save figure")
    files = [app.download(name) for name in ("PDF", "SVG", "PNG")]
    assert [file[:4] for file in files] == [b"%PDF", b"<?xm", b"\x89PNG"]
    app.page.set_viewport_size({"width": 900, "height": 720})
    app.page.emulate_media(color_scheme="dark")
    assert app.download("PDF") == files[0]

    app.page.set_viewport_size({"width": 1280, "height": 720})
    app.unfold("Title, axes")
    app.fill("Time range", "0, 60")
    app.page.get_by_label("Title", exact=True).fill("My $title <b>")
    svg = app.download("SVG")
    assert b">My $title &lt;b&gt;<" in svg
    assert (b">60<" in svg, b">96<" in svg) == (True, False)
    app.page.reload()
    app.settle()
    app.go("Report")
    assert b"My &#36;title" in app.download("Report (HTML)").replace(b"\\u0026", b"&")


def test_markup_in_a_signature_stays_text_no_other_browser_sees_it_and_one_button_clears(visit):
    app = visit("subtypes", buffered=False)
    app.click("Use the example")
    app.choose("Signature", "Paste a list")
    names = ["![x](http://127.0.0.1:1/x.png)", "<b>$a$</b>:red[y] _a_b_ www.a.org a@b.org -> --"]
    rows = [f"{gene}\t{names[index // 2]}" for index, gene in enumerate(["ESR1", "GATA3", "FOXC1", "KRT5"])]
    app.fill("Pasted signature", "\n".join(["gene\tclass", *rows]))
    app.click("Run")
    verdict = app.main.locator(".st-key-verdict-keys-ntp").inner_text().replace("\u2060", "")
    legend = app.main.locator(".legendtext").all_text_contents()
    assert all(name in verdict and name in legend for name in names)

    visit("subtypes").expect_text("None is loaded yet")
    app.click("Clear workspace")
    app.click("Clear everything")
    app.expect_text("None is loaded yet")


def test_a_derived_signature_serves_another_cohort(visit):
    app = visit("subtypes")
    app.click("Use the example")
    app.tab("Derive a signature")
    app.choose("Classes", "ER")
    app.click("Derive")
    assert app.download("Download the signature").startswith(b"gene\tclass\tfingerprints\n")
    app.go("Start")
    app.example("breast_norway_gse4335")
    app.choose("Signature", "Derived from")
    app.choose("Known classes", "ER")
    app.click("Run")
    app.expect_text("Wrong calls, against ER")
