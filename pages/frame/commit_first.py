"""Makes Print and every download wait for what was typed.

A click on a button also commits the field that had the focus, but the browser prints or downloads at once, before the
server has heard of the new value. So the click is held back, and repeated when the page has been drawn again.
The browser's own menu cannot be held back. Until the page has caught up, its body has the class `behind`.
"""

import streamlit as st

_SCRIPT = """<script>
if (!window.prognosCommitsFirst) {
  window.prognosCommitsFirst = true;
  const find = (selector) => document.querySelector(selector);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const echoes = () => find("#echoes")?.textContent;
  const unready = "[data-stale=true], [data-testid=stSkeleton]";
  const drawn = () => find("[data-test-script-state=notRunning]") && !find(unready);
  let waiting = Promise.resolve(), repeating = false, typed = 0, heard = 0;

  async function catchUp() {
    // The server answers in order, so its echo proves that it has all that came before.
    const before = echoes(), address = location.pathname, sent = typed;
    await pause(0);
    find(".st-key-echo button").click();
    while (address === location.pathname && !(echoes() !== before && drawn())) await pause(50);
    heard = sent;
  }
  async function repeat(key) {
    document.activeElement.blur();
    await catchUp();
    const button = find(`.${key} button:enabled`);
    if (button && key === "st-key-print") return pause(400).then(() => window.print());  // Plotly draws last.
    repeating = true;
    button?.click();
    repeating = false;
  }
  function hold(event, button) {
    event.preventDefault();
    event.stopPropagation();
    const key = [...button.closest("[class*=st-key-]").classList].find((name) => name.startsWith("st-key-"));
    waiting = waiting.then(() => repeat(key)).catch(console.error);
  }
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-testid=stDownloadButton] button, .st-key-print button");
    if (button && !repeating) hold(event, button);
  }, true);
  document.addEventListener("keydown", (event) => {
    const button = (event.ctrlKey || event.metaKey) && event.key === "p" && find(".st-key-print button");
    if (button) hold(event, button);
  }, true);

  const committed = () => { if (typed !== heard) waiting = waiting.then(catchUp).catch(console.error); };
  document.addEventListener("input", () => { if (find(".st-key-print")) typed += 1; }, true);
  document.addEventListener("focusout", committed, true);
  document.addEventListener("keyup", (event) => event.key === "Enter" && committed(), true);
  window.addEventListener("beforeprint", () => {
    document.body.classList.toggle("behind", typed !== heard || !drawn());
    if (typed !== heard) document.activeElement.blur();
  });
}
</script>"""


def _echo() -> None:
    st.session_state["echoes"] = st.session_state.get("echoes", 0) + 1


def commit_first() -> None:
    """For a container that is not displayed. A button with the key 'print' then prints."""
    st.button("Echo", key="echo", on_click=_echo)
    st.html(f"<span id='echoes'>{st.session_state.get('echoes', 0)}</span>")
    st.html(_SCRIPT, unsafe_allow_javascript=True)
