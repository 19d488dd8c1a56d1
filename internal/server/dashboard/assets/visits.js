// Back and Forward return to a page as it was left. That is held in memory, and only until someone signs in or out.
import { onNewViewer } from "./api.js";
import { pageState } from "./parts.js";

/** @typedef {{state: [string, unknown][], top: number, scrollers: API.Pair[], link?: string | null}} Place */

/** What searches, long lists and folds remember. A form starts afresh. */
const lasting = /^(find|more|open) /;
const mostPlaces = 50;

/** By the id that an entry of the browser's history has as its state. @type {Map<number, Place>} */
const places = new Map();
/** @type {{id: number, hash: string} | undefined} */
let visit;
/** Where to go once the page has its data. @type {Place | undefined} */
let destination;

history.scrollRestoration = "manual";
onNewViewer(() => {
  places.clear();
  pageState.clear();
  visit = destination = undefined;
});

const scrollers = () => [...document.querySelectorAll(".page .scroller")];

export const focusMain = () => document.querySelector("main")?.focus({ preventScroll: true });

/** @returns {Place} */
const here = () => ({
  state: [...pageState].filter(([key]) => lasting.test(key)),
  top: scrollY,
  scrollers: scrollers().map((box) => [box.scrollLeft, box.scrollTop]),
  link: document.activeElement?.closest(".page a")?.getAttribute("href"),
});

function arrive() {
  if (!destination || document.querySelector("main .loading")) return;
  const { top, scrollers: offsets, link } = destination;
  destination = undefined;
  scrollers().forEach((box, i) => box.scrollTo(...(offsets[i] ?? [0, 0])));
  scrollTo(0, top);
  if (link) /** @type {HTMLElement | null} */ (document.querySelector(`.page a[href="${CSS.escape(link)}"]`))?.focus({ preventScroll: true });
}

/** Call this before each drawing, while the last page is still on show. */
export function followHistory() {
  queueMicrotask(arrive);
  const id = history.state ?? (visit?.hash === location.hash ? visit.id : Math.random());
  if (history.state !== id) history.replaceState(id, "");
  if (id === visit?.id) return;
  if (visit && !destination) places.set(visit.id, here());
  visit = { id, hash: location.hash };
  destination = places.get(id);
  for (const old of [...places.keys()].slice(0, -mostPlaces)) places.delete(old);
  pageState.clear();
  for (const [key, value] of destination?.state ?? []) pageState.set(key, value);
  scrollTo(0, 0);
  if (document.activeElement?.closest(".page")) focusMain();
}
