from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import load_model


def test_a_model_is_validated_in_the_bundled_cohorts_and_kept_with_its_results(visit):
    app = visit("across")
    app.click("Use the bundled breast cohorts")
    app.click("Remove Breast cancer, van")
    app.tab("A frozen model")
    app.choose("Model", "Example")
    app.choose("Harmonisation", "Another platform")
    app.click("Validate")
    app.expect_text("The model needs variables that some cohorts do not have")
    app.unfold()
    app.main.get_by_text("Take absent variables as average", exact=True).first.click()
    app.settle()
    app.click("Validate")
    app.expect_text("Breast cancer, Norway is left out.")
    app.expect_text("Adjusted hazard ratio per SD")
    drawn = app.traces()[0]["x"]
    app.tab("Keep the model")
    card = load_model(Upload("kept.prognos", app.download("Save the validated model"))).card
    assert [round(x, 6) for x in drawn] == [each.measures["adjusted_ratio"][0] for each in card.validations[:2]]
