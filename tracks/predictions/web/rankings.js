// Each task's own ranking, and the leaders of them all.
import { switcher } from "../../contest.js";
import { h } from "../../dom.js";
import { card, empty, paged, provisional, scroller, searched, tag, when } from "../../parts.js";
import { link } from "../../route.js";
import { metrics, people, percentage, tasksIn, work } from "./credit.js";
/** @import {Contest} from "../../contest.js" */

const leadersShown = 3;

/** @param {Contest} contest */
export const tasksOf = ({ board }) => tasksIn((board.columns ?? []).map(({ name }) => name));

/** A row of the API's table has its figures and labels side by side. @param {Record<string, any>} row @returns {API.Standing} */
const standing = (row) => ({ rank: row.rank, entrant: row.entrant, score: row.score, provisional: row.provisional, figures: row, labels: row });

/** @param {Contest} contest @param {string} task @param {API.Standing[]} entries */
function ranking(contest, task, entries) {
  const row = (/** @type {API.Standing} */ entry) =>
    h("tr", { key: entry.entrant },
      h("td", {}, h("span.rank", { class: entry.rank === 1 && Boolean(entry.score) && "first" }, entry.rank ?? "–")),
      h("th", { scope: "row" },
        contest.who(entry.entrant), " ", entry.entrant === contest.own && tag("cold", "you"),
        h("p.credit", {}, work(entry.labels ?? {}), people(entry.labels ?? {}))),
      h("td.number", {}, h("b", {}, percentage(entry.score)), " ", provisional(entry.provisional), h("span.metrics", {}, metrics(entry, task))));
  return scroller(`Ranking on ${task}`, h("table.ranking", {},
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Rank"), h("th", { scope: "col" }, contest.noun), h("th.number", { scope: "col" }, "Score"))),
    h("tbody", {}, entries.map(row))));
}

/** @param {Contest} contest */
export function rankingsPage(contest) {
  const tasks = tasksOf(contest);
  if (!tasks.length) return empty("No rankings to show", "They appear here once an entry has been scored and its split is revealed.");
  const task = contest.params.task ?? tasks[0];
  return [
    h("div.switchers", {}, switcher("Task", tasks.map((name) => [name, link("rankings", { task: name }), name === task]))),
    when(contest.load("leaderboard", { task }), (/** @type {Record<string, any>[]} */ rows) => {
      const entries = rows.map(standing);
      if (!entries.length) return empty("No scores yet", "Nobody has a scored entry for this task.");
      const [search, found] = searched("Find by name or model", entries, ({ entrant, labels }) => `${entrant} ${labels?.model ?? ""} ${labels?.team ?? ""}`);
      return card(task, search, paged("ranking", found, 50, (shown) => ranking(contest, task, shown)), h("p.note.foot", {}, "The score is the mean of this task's metrics."));
    }),
  ];
}

/** @param {Contest} contest @param {API.TaskScores} scores */
function leaders(contest, { task, scores }) {
  const best = Object.entries(scores ?? {}).sort(([, a], [, b]) => b.points - a.points).slice(0, leadersShown);
  return h("section.leaders", { key: task },
    h("h3", {}, h("a", { href: link("rankings", { task }) }, h("bdi", {}, task))),
    best.length === 0 && h("p.note", {}, "No scores yet"),
    h("ul", {}, best.map(([entrant, { points }]) =>
      h("li", { key: entrant },
        contest.who(entrant), h("bdi.note", {}, contest.standings.get(entrant)?.labels?.[`${task}_model`]), h("b", {}, percentage(points))))));
}

/** @param {Contest} contest */
export const leadersPanel = (contest) =>
  tasksOf(contest).length > 1 && !contest.alone
    ? card("Best on each task", "A task's name leads to its ranking.", contest.overview(({ tasks }) => (tasks ?? []).map((scores) => leaders(contest, scores))))
    : undefined;
