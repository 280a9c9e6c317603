from playwright.sync_api import expect

from tests.browser import layout


def shown_at_step(app, title):
    app.expect_text(title)
    assert any(trace["x"] for trace in app.traces())
    return app.traces()


def test_from_a_picture_and_the_tour_to_a_live_result_and_its_next_step(app):
    app.button("ROC curve").press("Enter")
    expect(app.main.get_by_role("tab", name="ROC and errors")).to_have_attribute("aria-selected", "true")
    app.settle()
    expect(app.main).not_to_contain_text("stale")
    app.click("Test it against random genes")
    expect(app.main.get_by_role("combobox", name="Signature")).to_have_value("Breast: ER status (van 't Veer 2002)")

    app.go("Start")
    app.click("Take the two-minute tour")
    shown_at_step(app, "1 of 4: Ordered heatmap")
    app.click("Next")
    shown = shown_at_step(app, "2 of 4: Kaplan-Meier split")
    app.click("Explore this further")
    app.expect_text("Split by")
    assert app.traces() == shown

    app.click("More settings")
    app.fill("Landmark time", 9999)
    app.expect_text("Choose a landmark")
    assert app.traces() == shown
    app.page.keyboard.press("Escape")

    app.go("Start")
    app.expect_text("Or start from an example")
    app.click("Continue the tour")
    app.expect_text("2 of 4")
    for title in ("3 of 4: Power graph", "4 of 4: ROC curve"):
        app.click("Next")
        shown_at_step(app, title)
    app.click("End the tour")
    app.expect_text("Or start from an example")


def test_survival_fits_every_window_and_a_laptop_shows_its_curves_at_once(visit):
    app = visit("survival")
    app.click("Use the example")
    assert app.traces()
    assert app.main.locator(".js-plotly-plot").bounding_box()["y"] < 400
    assert layout.beyond_the_keyboard(app.page) == []
    for width in layout.WIDTHS:
        layout.resize(app.page, width)
        assert layout.faults(app.page) == [], width
        assert app.main.locator(".js-plotly-plot").evaluate("plot => plot._fullLayout._size.w") > width / 2

    layout.resize(app.page, 390)
    app.tab("Cox models")
    app.choose("Factor", "Signature score")
    assert app.main.locator(".js-plotly-plot").bounding_box()["width"] < 390
    assert layout.faults(app.page) == []
