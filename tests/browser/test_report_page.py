import io
import re

import docx
from playwright.sync_api import expect

NUMBERED = re.compile(r"^(Table|Figure) \d+\. ")


def listed(app):
    return [text.partition(" (")[0] for text in app.main.get_by_text(NUMBERED).all_inner_texts()]


def titles(captions):
    return [caption.partition(". ")[2] for caption in captions]


def test_the_main_text_is_picked_and_ordered_and_word_follows(app):
    app.example("breast_unc_gse1992")
    app.go("Report")
    expect(app.button("Reset")).to_be_disabled()
    usual = listed(app)
    assert usual[0] == "Table 2. Characteristics of the patients"
    app.click("Down")
    assert titles(listed(app)) == titles([usual[1], usual[0], *usual[2:]])
    app.click("To supplement")
    app.choose("Bring in from the supplement", titles(usual)[1])
    arranged = listed(app)
    assert titles(arranged) == titles([usual[0], *usual[2:], usual[1]])
    app.page.reload()
    app.settle()
    assert listed(app) == arranged
    paragraphs = docx.Document(io.BytesIO(app.download("Report (Word)"))).paragraphs
    printed = [each.text.partition(" (")[0] for each in paragraphs if NUMBERED.match(each.text)]
    assert printed == ["Table 1. Patient flow", *arranged]
    app.click("Reset")
    assert listed(app) == usual

    app.main.get_by_label("Title", exact=True).fill("Typed without Enter")
    assert "<title>Typed without Enter" in app.download("Report (HTML)").decode()
