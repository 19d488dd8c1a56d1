// How the class did on each test.
import { h } from "../../dom.js";
import { number, percent } from "../../format.js";
import { bar, card, empty, grouped, paged, table, tag } from "../../parts.js";
import { link } from "../../route.js";
/** @import {Contest} from "../../contest.js" */

/** @param {Contest} contest @param {API.PassRate} rate */
function row({ organiser }, { task, test, hidden, passed, total }) {
  const share = passed / (total || 1);
  const name = organiser && passed < total ? h("a", { href: link("failures", { task, test }), title: "Who failed it" }, test) : test;
  return h("tr", { key: test },
    h("th", { scope: "row" }, name, " ", hidden && tag("plain", "hidden")),
    h("td.wide", { vars: { colour: `var(--series-${share < 0.5 ? 1 : 2})` } }, bar(share)),
    h("td.number", {}, h("b", {}, percent(share))),
    h("td.number", {}, `${number(passed)} of ${number(total)}`));
}

/** @param {Contest} contest */
export const testsPage = (contest) =>
  contest.overview(({ tests }) =>
    tests?.length
      ? grouped(tests, ({ task }) => task).map(([task, rates]) =>
        card(task, "Pass rate for each test", paged(task, rates, 100, (shown) => table("Pass rates", ["Test", "Share of the class", "#Rate", "#Passed"], shown.map((rate) => row(contest, rate))))))
      : empty("No test results to show", "Pass rates appear here as submissions are tested. Hidden tests are for organisers only."));
