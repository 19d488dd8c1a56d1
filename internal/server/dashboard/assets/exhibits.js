// The texts behind a verdict, each shown as suits its kind.
import { load } from "./api.js";
import { h } from "./dom.js";
import { inputView } from "./input.js";
import { paged, scroller, tag, when } from "./parts.js";
import { endpoint, link, route } from "./route.js";
/** @import {Contest} from "./contest.js" */
/** @import {Child} from "./dom.js" */

/** @param {string} text */
const linesOf = (text) => text.replace(/\n$/, "").split("\n");

/** Numbered lines, a screenful or so at first. @param {string} key @param {string} text @param {(line: string, index: number) => string | false | undefined} [classOf] */
export function listing(key, text, classOf = () => false, step = 400) {
  if (!text) return h("p.note.blank", {}, "Empty.");
  return paged(key, linesOf(text), step, (lines) =>
    scroller("Text with line numbers", h("pre", {}, lines.map((line, i) => h("span", { class: classOf(line, i), "data-line": i + 1 }, `${line}\n`)))));
}

/** @param {string} line */
function diffClass(line) {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return "file";
  return line.startsWith("@@") ? "hunk" : line.startsWith("+") ? "added" : line.startsWith("-") && "removed";
}

/** @param {string} line */
const logClass = (line) => /\b(ERROR|SUMMARY|error:|FAIL(ED)?|Invalid (read|write|free)|definitely lost)/.test(line) && "removed";

/** @param {string} key @param {string} text */
export const logListing = (key, text) => listing(key, text, logClass);

/** Marks the lines that the other text does not have in that place. @param {string | undefined} other @param {string} mark */
function unlike(other, mark) {
  const lines = linesOf(other ?? "");
  return (/** @type {string} */ line, /** @type {number} */ i) => other !== undefined && line.trimEnd() !== lines[i]?.trimEnd() && mark;
}

/** A kind that is neither here nor the track's is shown as plain lines. @type {Record<string, (key: string, text: string, other?: string) => Child>} */
const kinds = {
  diff: (key, text) => listing(key, text, diffClass),
  log: logListing,
  output: (key, text, other) => listing(key, text, unlike(other, "removed")),
  expected: (key, text, other) => listing(key, text, unlike(other, "added")),
};

/** @param {Child} title @param {Child} body */
export const exhibitFrame = (title, body) => h("figure.exhibit", {}, h("figcaption", {}, title), body);

/** Leads to the submission that an exhibit comes from, if that is another. @param {API.Exhibit} exhibit @returns {Child} */
const caption = ({ title, origin, private: kept }) => [
  origin ? h("a", { href: link("submission", { ...origin, task: route().params.task }) }, title) : title,
  kept && tag("plain", "organisers only"),
];

/** @param {Contest} contest @param {string} key what they belong to @param {string} entrant @param {API.Exhibit[]} [list] @returns {Child} */
export function exhibits({ track }, key, entrant, list = []) {
  const texts = list.map(({ kind, blob, text = "" }) => (blob && kind !== "input" ? load(endpoint("exhibit", { entrant, blob })) : { data: text }));
  const show = (/** @type {number} */ i, /** @type {string | undefined} */ other = undefined) =>
    exhibitFrame(caption(list[i]), list[i].kind === "input"
      ? inputView(`${key} ${i}`, entrant, list[i].blob)
      : when(texts[i], (text) => (track.exhibits[list[i].kind] ?? kinds[list[i].kind] ?? ((id, plain) => listing(id, plain)))(`${key} ${i}`, text, other)));
  const startsPair = (/** @type {number} */ i) => list[i]?.kind === "output" && list[i + 1]?.kind === "expected";
  return list.map((_, i) => (startsPair(i) ? h("div.beside", {}, show(i, texts[i + 1].data), show(i + 1, texts[i].data)) : !startsPair(i - 1) && show(i)));
}
