"""What only the browser knows: how wide the window is, and where the pointer went down."""

import streamlit as st

from pages.state.session import NARROW

_SCRIPT = """<script>
if (!window.prognosFitsWindow) {
  window.prognosFitsWindow = true;
  // Beside the sidebar, this leaves less than a wide figure's least width.
  const narrow = matchMedia("screen and (max-width: 990px)");
  let due = false;

  function fit() {
    due = false;
    const box = document.querySelector(".st-key-narrow input");
    if (box && !matchMedia("print").matches && box.checked !== narrow.matches) box.click();
    // For the style sheet, which shows a select box's text in full.
    for (const field of document.querySelectorAll("[data-testid=stSelectbox] [role=group] > input")) {
      const typing = field.ariaExpanded === "true", known = field.parentElement.dataset;
      const now = typing ? {typing} : {typing, shown: field.value || field.placeholder, faint: !field.value};
      for (const [name, value] of Object.entries(now)) if (known[name] !== String(value)) known[name] = value;
    }
  }
  const soon = () => { if (!due) due = requestAnimationFrame(fit); };
  narrow.addEventListener("change", soon);
  new MutationObserver(soon).observe(
    document.body, {subtree: true, childList: true, attributeFilter: ["value", "placeholder", "aria-expanded"]});

  // Pressing Run commits what was typed, which can move the button from under the pointer before it is let go.
  const runButton = (event) => event.target.closest("[class*=st-key-run-] button");
  document.addEventListener("pointerdown", (event) => runButton(event)?.setPointerCapture(event.pointerId), true);
}
</script>"""


def fit_window() -> None:
    """For a container that is not displayed."""
    st.checkbox("Narrow window", key=NARROW)
    st.html(_SCRIPT, unsafe_allow_javascript=True)
