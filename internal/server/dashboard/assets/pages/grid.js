// Every entrant's score on every task. The longer of the two lists runs down the page.
import { h } from "../dom.js";
import { aligned, greatest } from "../format.js";
import { card, empty, paged, scroller, searched } from "../parts.js";
import { link } from "../route.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @param {Contest} contest @param {API.TaskScores} task */
function taskName(contest, { task, title }) {
  const { name, detail } = contest.taskTitle(task, title);
  return h("span.task", { title: task }, name, detail && h("small", {}, detail));
}

/**
 * @template R, C
 * @param {R[]} rows @param {C[]} columns
 * @param {{row: (row: R) => Child, column: (column: C) => Child, text: (row: R) => string, cell: (row: R, column: C) => Child}} show
 */
function matrix(rows, columns, show) {
  const [search, found] = searched("Find a row", rows, show.text);
  return card("Scores by task", search,
    paged("grid", found, Math.max(20, Math.floor(1500 / columns.length)), (shown) =>
      scroller("Scores by task", h("table.grid", {},
        h("thead", {}, h("tr", {}, h("td"), columns.map((column) => h("th", { scope: "col" }, show.column(column))))),
        h("tbody", {}, shown.map((row) =>
          h("tr", { key: show.text(row) }, h("th", { scope: "row" }, show.row(row)), columns.map((column) => show.cell(row, column)))))))),
    h("p.note.foot", {}, "The stronger the colour, the nearer to the task's best score. A dashed outline is provisional."));
}

/** @param {Contest} contest @param {API.TaskScores[]} tasks */
function grid(contest, tasks) {
  const entrants = contest.entries.map(({ entrant }) => entrant);
  if (!tasks.length || !entrants.length) return empty("No task has a score yet", "The grid fills by itself as submissions are judged.");
  const best = new Map(tasks.map((task) => [task, greatest(Object.values(task.scores ?? {}).map(({ points }) => Math.abs(points)))]));
  const format = aligned(tasks.flatMap((task) => Object.values(task.scores ?? {}).map(({ points }) => points)));

  const cell = (/** @type {string} */ entrant, /** @type {API.TaskScores} */ task) => {
    if (!task.scores || !Object.hasOwn(task.scores, entrant)) return h("td", {}, h("span.heat.plain", { vars: { share: 0 } }, "–"));
    const { points, provisional } = task.scores[entrant];
    return h("td", {}, h("a.heat", {
      href: link("entrant", { entrant, task: task.task }),
      class: `${points < 0 ? "bad" : "cold"}${provisional ? " unsure" : ""}`,
      title: `${contest.name(entrant)} on ${contest.taskTitle(task.task, task.title).name}${provisional ? " (provisional)" : ""}`,
      vars: { share: Math.abs(points) / (best.get(task) || 1) },
    }, format(points), contest.track.unit === "%" && "%"));
  };
  const who = (/** @type {string} */ entrant) => contest.who(entrant);
  const named = (/** @type {API.TaskScores} */ task) => taskName(contest, task);
  return tasks.length > entrants.length
    ? matrix(tasks, entrants, { row: named, column: who, text: (task) => `${task.task} ${task.title}`, cell: (task, entrant) => cell(entrant, task) })
    : matrix(entrants, tasks, { row: who, column: named, text: (entrant) => `${entrant} ${contest.name(entrant)}`, cell });
}

/** @param {Contest} contest */
export const gridPage = (contest) => contest.overview(({ tasks }) => grid(contest, tasks ?? []));
