// The students who failed one test.
import { h } from "../../dom.js";
import { count } from "../../format.js";
import { card, empty, paged, searched, table, when } from "../../parts.js";
import { link } from "../../route.js";
/** @import {Contest} from "../../contest.js" */

/** @param {Contest} contest */
export function failuresPage(contest) {
  const { task = "", test = "" } = contest.params;
  const row = (/** @type {API.TestFailure} */ { entrant, kind, submission: id, verdict, reason }) =>
    h("tr", { key: entrant },
      h("th", { scope: "row" }, contest.who(entrant), h("small.below", {}, h("a.submission", { href: link("submission", { entrant, task, kind, id }) }, `${kind} ${id}`))),
      h("td.reason", {}, contest.verdict(verdict), " ", reason));
  return [
    h("p.crumbs", {}, h("a", { href: link("tests") }, "Tests"), ` / ${task}`),
    when(contest.load("failures", { task, test }), (/** @type {API.TestFailure[]} */ all) => {
      if (!all.length) return empty(`Nobody failed the test “${test}”`, "Only each student's version that counts is looked at.");
      const [search, found] = searched("Find a student or a reason", all, ({ entrant, verdict, reason }) => `${entrant} ${contest.name(entrant)} ${verdict} ${reason}`);
      return card(`${count(all.length, "student")} failed the test “${test}”`, search, paged("failures", found, 100, (shown) => table("Failures", ["Student", "Why"], shown.map(row))));
    }),
  ];
}
