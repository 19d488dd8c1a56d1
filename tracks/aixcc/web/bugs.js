// Which team found and fixed which bug.
import { h } from "../../dom.js";
import { number } from "../../format.js";
import { card, empty, paged, scroller, searched, tag, tiles } from "../../parts.js";
/** @import {Contest} from "../../contest.js" */

/** @param {Contest} contest @param {API.Bug[]} bugs @param {Map<string, string>} titles */
function bugTable(contest, bugs, titles) {
  const teams = contest.entries.map(({ entrant }) => entrant);
  const [search, found] = searched("Find a bug or task", bugs, ({ task, bug }) => `${task} ${titles.get(task)} ${bug}`);
  const row = (/** @type {API.Bug} */ { task, bug, found_by, fixed_by }) =>
    h("tr", { key: `${task} ${bug}` },
      h("th", { scope: "row" }, h("span.task", { title: bug }, bug, h("small", { title: task }, contest.taskTitle(task, titles.get(task)).name))),
      teams.map((team) => {
        const marks = [found_by?.includes(team) && tag("cold", "found"), fixed_by?.includes(team) && tag("good", "fixed")];
        return h("td.note", {}, marks.some(Boolean) ? marks : "–");
      }));
  return card("Who found and fixed what", search, paged("bugs", found, 100, (shown) =>
    scroller("Bugs by team", h("table.grid", {},
      h("thead", {}, h("tr", {}, h("td"), teams.map((team) => h("th", { scope: "col" }, contest.who(team))))),
      h("tbody", {}, shown.map(row))))));
}

/** @param {Contest} contest */
export const bugsPage = (contest) =>
  contest.overview(({ bugs, tasks }) => {
    if (!bugs?.length) return empty("No bugs yet", "A bug appears here once a team has proved or fixed it.", !contest.organiser && "Those of an open task wait for its deadline.");
    const howMany = (/** @type {(bug: API.Bug) => unknown} */ test) => number(bugs.filter(test).length);
    return [
      tiles([
        ["Bugs", number(bugs.length)],
        ["Found", howMany((bug) => bug.found_by?.length)],
        ["Fixed", howMany((bug) => bug.fixed_by?.length)],
        ["Found by one team only", howMany((bug) => bug.found_by?.length === 1)],
      ]),
      bugTable(contest, bugs, new Map(tasks?.map(({ task, title }) => [task, title]))),
    ];
  });
