// Who moves between two runs, and through which submissions.
import { load } from "../api.js";
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { card, empty, fold, paged, table, tag, when } from "../parts.js";
import { endpoint, link, relink } from "../route.js";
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

/** @param {API.RunComparison} comparison */
function rulesView({ base, to, rules }) {
  if (!rules?.length) return card("Rules that differ", null, h("p.note", {}, `None: ${base} and ${to} have the same rules.`));
  const value = (/** @type {string} */ text) => h("td", {}, text ? h("code", {}, text) : h("span.note", {}, "not set"));
  return card("Rules that differ", null, table("Rules", ["Rule", `In ${base}`, `In ${to}`], rules.map(({ rule, a, b }) =>
    h("tr", { key: rule }, h("th", { scope: "row" }, rule), value(a), value(b)))));
}

/** The server chooses whichever run the address leaves out. @param {Contest} contest */
export function diffPage(contest) {
  const { runs = [], runs_version: version } = contest.board;
  if (runs.length < 2) return empty("There is only one run", "A backfill makes another.");
  const path = endpoint("comparison", { base: contest.params.base, to: contest.params.to });
  return when(load(path, String(version)), (/** @type {API.RunComparison} */ comparison) => {
    const { base, to, moves } = comparison;
    // To choose the run that is on the other side swaps the two.
    return [
      h("div.switchers", {},
        switcher("From", runs.map((run) => [run, relink({ base: run, to: run === to ? base : to }), run === base])),
        switcher("To", runs.map((run) => [run, relink({ base: run === base ? to : base, to: run }), run === to]))),
      rulesView(comparison),
      movesView(contest, moves ?? [], base, to),
    ];
  });
}
