from playwright.sync_api import expect


def click_point(app, trace, point):
    """Click a marker of the first figure, as a mouse would."""
    marker = (
        app.main.locator(".js-plotly-plot:visible").first.locator(".scatterlayer .trace").nth(trace).locator(".point")
    )
    marker.nth(point).hover(force=True)
    app.page.wait_for_timeout(300)
    app.page.mouse.down()
    app.page.mouse.up()
    app.page.wait_for_timeout(400)
    app.settle()


def named(traces, name):
    return next(trace for trace in traces if trace["name"] == name)


def test_from_the_example_to_a_node_a_patient_and_a_metagene(visit):
    app = visit("trees")
    app.click("Use the example")
    app.fill("Metagenes", 30)
    app.few_splits()
    app.main.get_by_text("As published", exact=True).click()
    app.settle()
    app.click("Run")
    app.expect_text("Combined trees, Harrell's C")
    app.expect_text("All patients, split by")

    app.fill("Tree, of the top 15", 2)
    app.expect_text("Combined trees: tree 2")
    click_point(app, 1, 3)
    expect(app.main).not_to_contain_text("All patients, split by")
    at_risk = [trace for trace in app.traces(1) if trace["name"].endswith("(at risk)")]
    assert len(at_risk) == 2

    app.tab("Variables")
    app.expect_text("Weight of evidence")
    assert 1 in named(app.traces(), "Metagene")["y"]

    app.tab("Patients")
    first = named(app.traces(), "Event by then")
    latest = max(range(len(first["x"])), key=first["x"].__getitem__)
    click_point(app, 0, latest)
    app.expect_text(f"Observed: death at {first['x'][latest]:g} months")
    app.choose("Event-free until", "12 months")
    later = named(app.traces(1), "If event-free at 12 months")
    assert (later["x"][0], later["y"][0]) == (12, 1)

    app.tab("Metagenes")
    app.choose("Metagene, strongest association first", "Mg3:")
    app.expect_text("Mg3 carries")
    assert len(named(app.traces(), "Expression")["x"]) == 115

    app.tab("ROC")
    horizon = app.main.get_by_role("spinbutton", name="Horizon")
    horizon.fill("36")
    horizon.press("Enter")
    app.expect_text("death within 36 months")
