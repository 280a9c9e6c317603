"""What a script can see of a page's layout: clipped or colliding text, squeezed plots, and the keyboard's reach."""

WIDTHS = {390: 844, 820: 1180, 1280: 720, 1920: 1080}

_FAULTS = """() => {
  const main = document.querySelector("[data-testid=stMain]"), faults = [];
  const words = (each) => each.textContent.trim().slice(0, 50), box = (each) => each.getBoundingClientRect();
  const shown = (each) => each.checkVisibility({opacityProperty: true, visibilityProperty: true})
    && box(each).width > 2 && words(each);
  if (main.scrollWidth > main.clientWidth + 1) faults.push("the page scrolls sideways");
  for (const each of main.querySelectorAll(":is(p, div, span, label, button):not(.js-plotly-plot *, [role=grid] *)")) {
    const cut = getComputedStyle(each).overflowX === "hidden" && each.scrollWidth > each.clientWidth + 1;
    if (cut && shown(each) && !each.closest("[data-testid=stDataFrame]")) faults.push(`clipped: ${words(each)}`);
  }
  for (const field of document.querySelectorAll("input[type=text]")) {
    if (field.checkVisibility({opacityProperty: true}) && field.scrollWidth > field.clientWidth + 1)
      faults.push(`clipped: ${field.value}`);
  }
  for (const plot of main.querySelectorAll(".js-plotly-plot:not(.st-key-unseen-plot *)")) {
    const frame = box(plot), texts = [...plot.querySelectorAll("svg.main-svg text")].filter(shown);
    if (plot._fullLayout._size.w < 0.4 * frame.width) faults.push("a plot is squeezed");
    for (const text of texts) {
      const {left, right, top, bottom} = box(text);
      if (Math.max(frame.left - left, right - frame.right, frame.top - top, bottom - frame.bottom) > 3)
        faults.push(`outside its figure: ${words(text)}`);
    }
    // The box of a slanted text is much larger than the text.
    const level = texts.filter((text) => !/rotate\\((?!0|-?90)/.test(text.getAttribute("transform") ?? ""));
    const boxes = level.map(box);
    boxes.forEach((a, at) => boxes.slice(0, at).forEach((b, other) => {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (across > 3 && down > 5) faults.push(`overlap: ${words(level[at])} | ${words(level[other])}`);
    }));
  }
  return [...new Set(faults)];
}"""
_UNREACHED = """() => [...document.querySelectorAll(
    "[data-testid=stMain] :is(button, a[href], input, summary):not(:disabled, [tabindex='-1'], [role=radio])")]
  .filter((each) => !each.reached)
  .filter((each) => each.checkVisibility({opacityProperty: each.role !== 'combobox', visibilityProperty: true}))
  .filter((each) => !each.closest(".js-plotly-plot, [data-testid=stElementToolbar]") && each.type !== "radio")
  .map((each) => each.ariaLabel || each.textContent)"""


def resize(page, width):
    page.set_viewport_size({"width": width, "height": WIDTHS[width]})
    page.evaluate("new Promise(requestAnimationFrame).then(() => atRest(false))")
    page.wait_for_function(
        """() => [...document.querySelectorAll('.js-plotly-plot:not(.st-key-unseen-plot *)')].every((plot) =>
           Math.abs(plot._fullLayout?.width - plot.closest('[data-testid=stPlotlyChart]').clientWidth) < 3)"""
    )


def faults(page):
    return page.evaluate(_FAULTS)


def beyond_the_keyboard(page, most=150):
    """The controls that Tab never comes to."""
    page.locator("h1").first.click()
    for _ in range(most):
        page.keyboard.press("Tab")
        if page.evaluate("() => { const at = document.activeElement; at.reached = true; return at === document.body }"):
            break
    return page.evaluate(_UNREACHED)
