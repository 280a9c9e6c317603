// Runs before the page's own scripts, and tells the driver when the page has come to rest.
{
  const QUIET_MS = 60, UNANSWERED_MS = 3000, LONGEST_MS = 180000;
  let heard = 0, asked = -Infinity;
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", () => ([heard, asked] = [performance.now(), -Infinity]));
    }
    send(message) {
      asked = performance.now();
      super.send(message);
    }
  };
  const DRAWING = `[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true],
    [data-testid=stSkeleton]`;
  const calm = (busy) => performance.now() - asked > UNANSWERED_MS && performance.now() - heard > QUIET_MS
    && document.querySelector("h1") && !document.querySelector(busy);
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
