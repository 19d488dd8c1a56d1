// Pairs of students whose code is alike, and one pair side by side.
import { h } from "../../dom.js";
import { exhibitFrame, listing } from "../../exhibits.js";
import { percent } from "../../format.js";
import { bar, card, empty, paged, searched, table, when } from "../../parts.js";
import { link } from "../../route.js";
/** @import {Contest} from "../../contest.js" */

const matchColours = 6;

/** @param {Contest} contest */
export const similarPage = (contest) =>
  when(contest.load("similar"), (/** @type {API.List<API.Similar>} */ pairs) => {
    if (!pairs?.length) return empty("No similar pairs", "No two submissions have enough code in common to be listed.");
    const names = (/** @type {API.Similar} */ pair) => `${contest.name(pair.entrant_a)} and ${contest.name(pair.entrant_b)}`;
    const [search, found] = searched("Find a student", pairs, (pair) => `${names(pair)} ${pair.entrant_a} ${pair.entrant_b} ${pair.task}`);
    const row = (/** @type {API.Similar} */ pair) => {
      const href = link("pair", { task: pair.task, a: pair.entrant_a, b: pair.entrant_b });
      return h("tr", { key: href },
        h("th", { scope: "row" }, h("a", { href }, names(pair))), h("td", {}, pair.task),
        h("td.wide", {}, bar(pair.similarity)), h("td.number", {}, h("b", {}, percent(pair.similarity))));
    };
    return card("Similar pairs", search,
      paged("pairs", found, 50, (shown) => table("Similar pairs", ["Students", "Task", "Code in common", "#Similarity"], shown.map(row))),
      h("p.note.foot", {}, "Similarity is a reason to read the code, not proof of copying."));
  });

/** @param {Contest} contest @param {API.Side} side */
const sideView = (contest, { entrant, files }) =>
  h("div.column", {}, h("h3", {}, contest.who(entrant)), files?.map(({ path, text, lines }) =>
    exhibitFrame(path, listing(`${entrant} ${path}`, text, (_, i) => {
      const match = lines?.find(([first, last]) => first <= i + 1 && i + 1 <= last);
      return match && `match match-${match[2] % matchColours}`;
    }))));

/** @param {Contest} contest */
export function pairPage(contest) {
  const { task, a, b } = contest.params;
  return [
    h("p.crumbs", {}, h("a", { href: link("similar") }, "Similar pairs"), ` / ${task ?? ""}`),
    when(contest.load("similar/pair", { task, a, b }), (/** @type {API.Comparison} */ pair) =>
      card(`${percent(pair.similarity)} alike`, "Passages that match have the same colour.", h("div.beside", {}, sideView(contest, pair.a), sideView(contest, pair.b)))),
  ];
}
