import networkx as nx
from playwright.sync_api import expect


def test_explore_a_power_graph_then_build_a_panel(visit):
    app = visit("network")
    app.click("Use the example")
    app.few_splits()
    app.main.get_by_text("Curves", exact=True).click()
    app.settle()
    app.click("Run")
    app.expect_text("NetRank's signature")
    genes, edges = app.main.locator(".disc"), app.main.locator("polyline.edge")
    expect(app.main.locator(".disc.signature")).to_have_count(7)
    app.expect_text(f"Power: {edges.count()} edges")
    everyone = genes.count()

    app.main.get_by_text("Plain:").click()
    expect(app.main.locator(".module")).to_have_count(0)
    app.expect_text(f"Plain: {edges.count()} edges")
    assert nx.parse_graphml(app.download("GraphML")).number_of_edges() == edges.count()
    app.main.get_by_text("Power:").click()
    app.settle()
    app.click("Save figure")
    assert b"AURKA" in app.download("SVG")
    app.click("Save figure")

    name = app.main.locator('.disc[data-gene="PLK1"] text')
    expect(name).to_be_hidden()
    app.choose("Find a gene", "PLK1")
    expect(name).to_be_visible()
    app.main.locator(".found").click()
    dialog = app.page.get_by_role("dialog")
    expect(dialog).to_contain_text("High PLK1")
    expect(dialog).not_to_contain_text("p =")
    dialog.get_by_role("button", name="Close").click()

    app.choose("Focus on a module", "linked to AURKA, CDC45")
    assert 2 < genes.count() < everyone / 4

    app.tab("Contest")
    assert {"NetRank", "SAM", "Rewired network", "Clinical only"} <= {trace["name"] for trace in app.traces()}

    app.tab("Build a marker panel")
    app.click("Run")
    app.expect_text("Name from 1 to 30 markers")
    app.choose("Markers", "AURKA")
    app.click("Run")
    app.expect_text("In held-out patients, the panel")
