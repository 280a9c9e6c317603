"""What a tab shows is what it runs, saves and prints."""

import re

from playwright.sync_api import expect

UNC, NORWAY = "breast_unc_gse1992", "breast_norway_gse4335"


def numbers(app):
    return app.main.locator("input[type=number]").evaluate_all("all => all.map(each => each.value)")


def test_a_long_run_outlasts_switches_and_a_refresh_keeps_its_form_and_cancels(visit):
    app = visit("subtypes", buffered=False)
    app.click("Use the example")
    app.go("Start")
    app.example(NORWAY)
    app.go("Compare")
    app.unfold()
    defaults = numbers(app)
    # The click on another sub-tab is what commits this value.
    app.main.get_by_label("Repeats", exact=True).fill("400")
    chosen = numbers(app)
    app.tab("Is it overfitted?")
    app.tab("Compare models")
    app.button("Run").click()
    app.expect_text("Validating")
    for pause in (0, 300):
        for title in ("Is it overfitted?", "Compare models"):
            app.main.get_by_role("tab", name=title).click()
            app.page.wait_for_timeout(pause)
        app.expect_text("Validating")
        app.settle(runs=False)
        app.unfold()
        assert numbers(app) == chosen, pause

    sidebar = app.page.get_by_test_id("stSidebar")
    for cohort in ("UNC", "Norway"):
        expect(sidebar.get_by_role("combobox")).to_have_count(1)
        sidebar.get_by_role("combobox").click()
        app.page.get_by_role("option", name=cohort).click()
        expect(sidebar).to_contain_text({"UNC": "124 patients", "Norway": "115 patients"}[cohort])
    app.page.reload()
    app.expect_text(re.compile(r"Validating: \d+%, about .* left"))
    app.go("Report")
    expect(sidebar).to_contain_text("Validating")
    sidebar.locator(".st-key-runs button:visible").first.click()
    app.click("Cancel")
    app.expect_text("Cancelled")
    app.unfold()
    assert numbers(app) == chosen != defaults
    app.click("Reset to defaults")
    assert numbers(app) == defaults


def test_redraws_of_a_page_that_was_left_do_not_blank_the_next(visit):
    app = visit("clinical_genes", buffered=False)
    app.click("Use the example")
    app.unfold()
    app.fill("Repeats", 200)
    app.button("Run").click()
    app.expect_text("Validating")
    app.go("Report")
    # So slow a connection that the progress bar always asks for a redraw while the click is on its way.
    app.page.evaluate(
        """() => {
          const send = WebSocket.prototype.send;
          WebSocket.prototype.send = function (message) { setTimeout(() => send.call(this, message), 1500); };
        }"""
    )
    app.page.locator(".st-key-runs button:visible").first.click()
    expect(app.button("Cancel")).to_be_visible()
    app.page.wait_for_timeout(2000)
    app.button("Cancel").click(timeout=20_000)
    app.expect_text("Cancelled")


def test_a_click_on_run_straight_after_typing_is_never_lost(visit):
    app = visit("subtypes", buffered=False)
    app.click("Use the example")
    app.choose("Signature", "Paste a list")
    app.click("Run")
    app.expect_text("Choose a signature")
    # This click commits what Run lacked, and the page moves before the button is let go.
    app.main.get_by_label("Pasted signature", exact=True).fill("ESR1 luminal\nGATA3 luminal\nFOXC1 basal\nKRT5 basal")
    app.button("Run").hover()
    app.page.mouse.down()
    app.expect_text("Read as 4 markers")
    app.page.mouse.up()
    app.expect_text("of 124 samples")


def test_each_tab_runs_and_shows_its_own(app):
    app.example(UNC)
    second = app.another_tab(app.page.url)
    second.expect_text("of 124 samples")
    second.unfold()
    second.choose("Distance", "pearson")
    second.click("Run")
    second.tab("Download")
    second.expect_text("--distance pearson")
    second.go("Start")
    second.example(NORWAY)

    app.page.reload()
    app.settle()
    app.tab("Download")
    app.expect_text(f"prognos ntp --example {UNC}")
    expect(app.main).not_to_contain_text(re.compile("pearson|stale"))
    app.click("Run")
    app.expect_text("of 124 samples")
    second.page.reload()
    second.expect_text("of 115 samples")

    # A new tab starts where the latest one is, and can turn to any finished run.
    second.settle()
    third = app.another_tab(f"{app.url}/report")
    expect(third.page.get_by_test_id("stSidebar")).to_contain_text("115 patients")
    third.page.locator(".st-key-runs button:visible").last.click()
    third.expect_text("of 124 samples")
    third.tab("Download")
    third.expect_text("--distance pearson")
    expect(third.main).not_to_contain_text("stale")
    third.page.go_back()
    expect(third.page.locator("h1")).to_have_text("Report")


def risk(text):
    return re.search(r"\d+ of 100 patients like this one are", text)[0]


def test_print_and_save_wait_for_a_value_without_enter(visit):
    patient = visit("patient", buffered=False)
    patient.click("Use the example model and patient")
    patient.page.evaluate("() => { window.print = () => { window.printed = document.body.innerText } }")
    risks = [risk(patient.main.inner_text())]
    for time, how in (("12", "Print"), ("48", "Save the page"), ("6", "keys")):
        patient.page.evaluate("window.printed = null")
        patient.main.get_by_label("Time (months)", exact=True).fill(time)
        if how == "Save the page":
            text = patient.download(how).decode()
        else:
            patient.button(how).click() if how == "Print" else patient.page.keyboard.press("Control+p")
            text = patient.page.wait_for_function("window.printed").json_value()
        patient.settle()
        assert f"within {time} months. The likely" in text
        risks.append(risk(text))
        assert risks[-1] == risk(patient.main.inner_text())
    assert len(set(risks)) == 4

    other = patient.another_tab(patient.page.url)
    other.fill("Time (months)", 48)
    patient.page.reload()
    patient.expect_text(risks[-1])
    other.expect_text(risks[2])
    other.page.close()

    # The browser's own menu cannot wait, so it prints no risk until the typed value is in it.
    patient.settle()
    sentence = patient.main.get_by_text("of 100 patients like this one are")
    patient.main.get_by_label("Time (months)", exact=True).fill("12")
    for caught_up in (False, True):
        patient.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        patient.page.emulate_media(media="print")
        assert sentence.is_visible() == caught_up
        patient.page.emulate_media(media="screen")
        expect(sentence).to_contain_text("within 12 months")
        patient.settle()
