// The pieces that pages share.
import { token } from "./api.js";
import { h, redraw } from "./dom.js";
import { number } from "./format.js";
import { openSignIn } from "./signin.js";
/** @import {Child} from "./dom.js" */
/** @import {Loaded, Problem} from "./api.js" */

/** What the viewer has typed or unfolded on this page. @type {Map<string, any>} */
export const pageState = new Map();

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  pageState.set(key, value);
  redraw();
}

/** @param {string} title @param {Child} note @param {Child[]} body */
export const card = (title, note, ...body) => h("section.card", { key: title }, h("header", {}, h("h2", {}, title), note && h("div.note", {}, note)), body);

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div.empty", {}, h("h2", {}, title), advice.map((line) => line && h("p", {}, line)));

/** @param {string} kind a tone @param {Child[]} body */
export const notice = (kind, ...body) => h("p.notice", { class: kind }, body);

/** @param {string} kind a tone @param {string} text */
export const tag = (kind, text) => h("span.tag", { class: kind }, text);

/** @param {boolean | undefined} is */
export const provisional = (is) => is && h("span.tag.wait", { title: "This score may change: some results are still to come." }, "provisional");

/** @param {[string, Child][]} figures */
export const tiles = (figures) => h("dl.tiles", {}, figures.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

/** @param {number} share of the full width */
export const bar = (share) => h("span.bar", { "aria-hidden": "true", vars: { share: Math.max(0, share || 0) } });

/** A table that scrolls by itself if it must. A heading that starts with # is over numbers. @param {string} label @param {string[]} headings @param {Child} rows */
export const table = (label, headings, rows) =>
  scroller(label, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col", class: text.startsWith("#") && "number" }, text.replace(/^#/, ""))))),
    h("tbody", {}, rows)));

/** @param {string} label @param {Child} content */
export const scroller = (label, content) => h("div.scroller", { tabindex: 0, role: "region", "aria-label": label }, content);

/** Draws the start of a long list, with a button for more. @template T @param {string} key @param {T[]} items @param {number} step @param {(shown: T[]) => Child} view @returns {Child} */
export function paged(key, items, step, view) {
  const limit = pageState.get(`more ${key}`) ?? step;
  return [
    view(items.slice(0, limit)),
    items.length > limit &&
      h("p.more", { key }, h("button", { onclick: () => remember(`more ${key}`, 2 * limit) }, "Show more"), ` ${number(limit)} of ${number(items.length)}`),
  ];
}

/** Gives a search box, if the list is long enough to need one, and the items that match. @template T @param {string} label @param {T[]} items @param {(item: T) => string} text @returns {[Child, T[]]} */
export function searched(label, items, text) {
  const value = pageState.get(`find ${label}`) ?? "";
  const wanted = value.trim().toLowerCase();
  const found = wanted ? items.filter((item) => text(item).toLowerCase().includes(wanted)) : items;
  const oninput = (/** @type {{target: HTMLInputElement}} */ event) => remember(`find ${label}`, event.target.value);
  const box = h("span.search", {},
    h("span", { role: "status" }, wanted && `${number(found.length)} found`),
    h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput }));
  return [(items.length > 12 || wanted) && box, found];
}

/** A section whose body is neither built nor fetched until it is open. @param {string} key @param {Child} summary @param {() => Child} body */
export function fold(key, summary, body, startsOpen = false) {
  if (!pageState.has(`open ${key}`)) pageState.set(`open ${key}`, startsOpen);
  const open = pageState.get(`open ${key}`);
  const ontoggle = (/** @type {{target: HTMLDetailsElement}} */ event) => remember(`open ${key}`, event.target.open);
  return h("details", { key, open, ontoggle }, h("summary", {}, summary), open && h("div.unfolded", {}, body()));
}

/** @param {Problem} problem */
export function failure(problem) {
  const signIn = h("button.primary", { onclick: openSignIn }, "Sign in");
  const home = h("a", { href: "#/" }, "All contests");
  if (problem.status === 401) return empty("Sign in to see this", token() ? problem.message : "It needs a token from the organisers.", signIn);
  if (problem.status === 403) return empty("This is not open to you", problem.message, home);
  if (problem.status === 404 && !token()) return empty("Nothing here", problem.message, "Private contests appear once you sign in.", signIn, home);
  if (problem.refused) return empty("Nothing here", problem.message, home);
  return empty("Waiting for the server", problem.message, "This page keeps trying by itself.");
}

/** Shows data once it is there, or why it is not. @template T @param {Loaded<T>} loaded @param {(data: T) => Child} view @returns {Child} */
export function when({ data, problem }, view) {
  if (data !== undefined) return view(data);
  return problem ? failure(problem) : h("p.loading", { role: "status" }, "Loading…");
}

/** Makes a link of a user's text only if it is a web address. @param {string} text @returns {Child} */
export function linked(text) {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return text;
  return h("a", { href: text, rel: "noopener noreferrer nofollow", target: "_blank" }, `${new URL(text).host} ↗`);
}

/** @template T @param {T[]} items @param {(item: T) => string} key @returns {[string, T[]][]} */
export function grouped(items, key) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) if (!groups.get(key(item))?.push(item)) groups.set(key(item), [item]);
  return [...groups];
}
