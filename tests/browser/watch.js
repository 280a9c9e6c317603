// Runs before the page's own scripts, and tells the driver when the page has come to rest.
{
  const QUIET_MS = 60, UNANSWERED_MS = 3000, LONGEST_MS = 180000;
  let heard = 0, asked = -Infinity;

  // Streamlit redraws the whole page for every few messages. Like a proxy that buffers, this hands over a script run's
  // messages together. Only with the cookie `buffered`, since it hides what happens halfway through a run.
  const HELD_MS = 2000, NEW_SESSION = 4, SCRIPT_FINISHED = 6, FOR_RERUN = 2, held = [];
  const buffered = () => document.cookie.includes("buffered");
  function kindOf(bytes) {
    // In a ForwardMsg, the field that follows the hash and the metadata.
    let at = 0;
    while ([1, 2].includes(bytes[at] >> 3)) at += 2 + bytes[at + 1];
    return bytes[at] >> 3;
  }
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      let timer;
      const release = () => held.splice(0).forEach((data) => this.dispatchEvent(new MessageEvent("message", {data})));
      const releaseIn = (ms) => { clearTimeout(timer); timer = setTimeout(release, ms); };
      this.addEventListener("close", release);
      this.addEventListener("message", (event) => {
        [heard, asked] = [performance.now(), -Infinity];
        const bytes = new Uint8Array(event.data), kind = kindOf(bytes);
        if (!event.isTrusted || !(held.length || (kind === NEW_SESSION && buffered()))) return;
        event.stopImmediatePropagation();
        if (held.push(event.data) === 1) releaseIn(HELD_MS);
        if (kind === SCRIPT_FINISHED && bytes.at(-1) !== FOR_RERUN) releaseIn(15);
      });
    }
    send(message) {
      asked = performance.now();
      super.send(message);
    }
  };
  const DRAWING = `[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true],
    [data-testid=stSkeleton]`;
  const calm = (busy) => performance.now() - asked > UNANSWERED_MS && performance.now() - heard > QUIET_MS
    && !held.length && document.querySelector("h1") && !document.querySelector(busy);
  window.atRest = async (runs) => {
    const busy = DRAWING + (runs ? ", [data-testid=stMain] [data-testid=stProgress]" : "");
    const end = performance.now() + LONGEST_MS;
    // Twice in a row, so that what a click or a message has queued gets its turn.
    for (let times = 0; times < 2; times = calm(busy) ? times + 1 : 0) {
      if (performance.now() > end) throw new Error(`Still busy: ${document.querySelector(busy)?.outerHTML}`);
      await new Promise((resolve) => setTimeout(resolve, 30));
    }
  };

  // Without a graphics card, every frame of an animation costs the processor that the server needs.
  const still = new CSSStyleSheet();
  still.replaceSync(`:not(.short-table, .finished), ::before, ::after {
    animation: none !important; transition: none !important; caret-color: transparent !important }
    [data-testid=stStatusWidget] { display: none }`);
  document.adoptedStyleSheets = [still];
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (frames) { return animate.call(this, frames, 0); };
}
