/** A page's cards load one by one, so the place to scroll to can take this long to settle. */
const SETTLING_MS = 5000;
const INPUT_EVENTS = ["wheel", "touchstart", "pointerdown", "keydown"];

/** Scrolls now, and again as the page grows, until the reader takes over. Returns the way to stop sooner. */
export function scrollWhileLoading(scroll: () => void): () => void {
  const observer = new ResizeObserver(scroll);
  const listening = new AbortController();
  const stop = (): void => {
    observer.disconnect();
    listening.abort();
  };
  observer.observe(document.body);
  for (const type of INPUT_EVENTS) addEventListener(type, stop, { signal: listening.signal, passive: true });
  setTimeout(stop, SETTLING_MS);
  return stop;
}

/** By the id of an entry in the browser's history, how far down it was left. */
const places = new Map<number, number>();

function currentEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state as number;
}

/** The browser's own restoring comes before a page has its data, when it is too short to scroll. */
export function rememberPlaces(): void {
  history.scrollRestoration = "manual";
  let entry = currentEntry();
  let stopScrolling = (): void => {};
  addEventListener("hashchange", () => {
    stopScrolling();
    places.set(entry, scrollY);
    entry = currentEntry();
    const place = places.get(entry);
    if (place !== undefined) stopScrolling = scrollWhileLoading(() => scrollTo(0, place));
  });
}

/** Whether the reader has come to this page by Back or Forward. */
export function isReturning(): boolean {
  return places.has(currentEntry());
}
