// Who moves between two runs, and through which submissions.
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { card, empty, fold, paged, table, tag, when } from "../parts.js";
import { link, relink } from "../route.js";
import { switcher } from "../contest.js";
/** @import {Contest} from "../contest.js" */

/** @param {API.Place} place */
const place = ({ rank, score }) => (score === undefined ? "no score" : [h("b", {}, number(score)), h("small.note.below", {}, `rank ${rank}`)]);

/** @param {API.Move} move */
const onlyRank = ({ a, b, submissions }) => a.score === b.score && !submissions.length;

/** @param {API.Move} move */
function changed({ a, b, change }) {
  const places = a.rank && b.rank ? a.rank - b.rank : 0;
  return [
    change !== 0 && tag(change > 0 ? "good" : "bad", `${change > 0 ? "+" : ""}${number(change)}`),
    places !== 0 && h("small.move.below", { class: places > 0 ? "good" : "bad" }, `${places > 0 ? "▲" : "▼"} ${count(Math.abs(places), "place")}`),
    !change && !places && "–",
  ];
}

/** @param {Contest} contest @param {API.Judgement} judgement */
const judged = (contest, { verdict: name, points, displaced }) =>
  name ? [contest.verdict(name), " ", number(points), displaced && h("small.note.below", {}, "another version counts")] : tag("plain", "left out");

/** @param {Contest} contest @param {API.Move} move @param {string} base @param {string} run */
function shifts(contest, { entrant, submissions }, base, run) {
  const row = (/** @type {API.Shift} */ { task, kind, submission: id, a, b }) =>
    h("tr.shift", { key: `${task} ${kind} ${id}` },
      h("th", { scope: "row" }, h("a.submission", { href: link("submission", { entrant, task, kind, id, run: b.verdict ? run : base }) }, `${kind} ${id}`)),
      h("td", {}, judged(contest, a)), h("td", {}, judged(contest, b)), h("td.reason", {}, b.reason));
  return paged(`shifts ${entrant}`, submissions, 25, (shown) => table("Submissions", ["Submission", "Before", "After", "Why"], shown.map(row)));
}

/** @param {Contest} contest @param {API.Move[]} moves @param {string} base @param {string} run */
function movesView(contest, moves, base, run) {
  if (!moves.length) return empty("Nobody moves", "Every score, rank and verdict is the same in both runs.");
  const row = (/** @type {API.Move} */ move) =>
    h("tr", { key: move.entrant }, h("th", { scope: "row" }, contest.who(move.entrant)),
      h("td.number", {}, place(move.a)), h("td.number", {}, place(move.b)), h("td.number", {}, changed(move)));
  const list = (/** @type {string} */ label, /** @type {API.Move[]} */ some) =>
    paged(label, some, 100, (shown) => table(label, [contest.noun, "#Before", "#After", "#Change"], shown.map(row)));
  const [own, passive] = [moves.filter((move) => !onlyRank(move)), moves.filter(onlyRank)];
  const shifted = moves.filter(({ submissions }) => submissions.length);
  return [
    card("Who moves", `From ${base} to ${run}`, own.length > 0 && list("Moves", own),
      passive.length > 0 && fold("only rank", `${count(passive.length, contest.noun.toLowerCase())} with a new rank and the same score`, () => list("Changes of rank", passive), !own.length)),
    shifted.length > 0 && card("Through which submissions", null, paged("shifted", shifted, 100, (shown) => shown.map((move, i) =>
      fold(move.entrant, h("span.task", {}, h("bdi", {}, contest.name(move.entrant)), h("small", {}, count(move.submissions.length, "submission"))), () => shifts(contest, move, base, run), i === 0)))),
  ];
}

/** @param {Contest} contest */
export function diffPage(contest) {
  const { run = "main", runs = [] } = contest.board;
  const others = runs.filter((name) => name !== run);
  const base = others.find((name) => name === contest.params.base) ?? others.find((name) => name === "main") ?? others[0];
  if (!base) return empty("There is only one run", "The backfill command makes another.");
  return [
    others.length > 1 && h("div.switchers", {}, switcher("Compare with", others.map((name) => [name, relink({ base: name }), name === base]))),
    when(contest.load("diff", { base }), (moves) => movesView(contest, moves, base, run)),
  ];
}
