// One submission, with all the evidence for its verdict.
import { h } from "../dom.js";
import { exhibits } from "../exhibits.js";
import { count, number, taskTitle, time, tone, words } from "../format.js";
import { card, empty, fold, linked, paged, tag, verdict, when } from "../parts.js";
import { link } from "../route.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @typedef {(submission: API.Submission, entrant: string, contest: Contest) => Child} Section */

/** @type {Section} */
const judgement = (s) =>
  card(`${s.kind} ${s.id}`, time(s.time),
    h("p.judgement", {}, verdict(s.verdict), h("b", {}, count(s.points, "point")), h("span", {}, s.reason)),
    s.evidence && paged("evidence", s.evidence, 50, (lines) => h("ul.evidence", {}, lines.map((line) => h("li", {}, line)))),
    s.details && fold("details", "Details", () =>
      h("dl.details", {}, Object.entries(s.details ?? {}).map(([name, value]) => [h("dt", {}, words(name)), h("dd", {}, linked(value))]))));

/** The first test that went wrong starts open. @type {Section} */
function tests({ tests: list }, entrant) {
  if (!list?.length) return null;
  const firstBad = list.findIndex((test) => tone(test.verdict) === "bad" && test.exhibits);
  const passed = list.filter((test) => tone(test.verdict) === "good").length;
  return card("Tests", `${passed} of ${list.length} passed`, paged("tests", list, 100, (shown) => shown.map((test, i) => {
    const summary = [
      h("span.task", {}, test.name || "Hidden test", h("small", {}, test.reason)),
      test.hidden && tag("plain", "hidden"),
      verdict(test.verdict),
      test.max_points ? h("b.number", {}, `${number(test.points ?? 0)} / ${number(test.max_points)}`) : null,
    ];
    return test.exhibits ? fold(`test ${i}`, summary, () => exhibits(`test ${i}`, entrant, test.exhibits), i === firstBad) : h("div.unfoldable", {}, summary);
  })));
}

/** @type {Section} */
const evidence = (s, entrant) => s.exhibits && card("Evidence", null, h("div.column", {}, exhibits("submission", entrant, s.exhibits)));

/** The page from top to bottom. A section with nothing to say returns nothing. */
const sections = [judgement, tests, evidence];

/** @param {Contest} contest @param {API.Submission | undefined} submission */
function terminalLink({ board, me, organiser, params: { entrant = "", task = "" } }, submission) {
  if (!submission || !me.terminals || !organiser || board.track !== "lab" || submission.verdict === "missing") return null;
  const query = new URLSearchParams({ contest: board.contest, task, entrant, kind: submission.kind, submission: submission.id });
  return h("a.button", { href: `terminal.html?${query}`, target: "_blank" }, h("span.prompt", { "aria-hidden": "true" }, ">_"), "Open a terminal");
}

/** @param {Contest} contest */
export function submissionPage(contest) {
  const { entrant = "", task, kind, id } = contest.params;
  return when(contest.load("explanation", { entrant }), (/** @type {API.Explanation} */ { tasks }) => {
    const found = tasks?.find(({ sheet }) => sheet.task === task);
    const submission = found?.sheet.submissions?.find((s) => s.id === id && (!kind || s.kind === kind));
    return [
      h("div.lead", {},
        h("p.crumbs", {}, contest.who(entrant), " / ", h("a", { href: link("entrant", { entrant, task }) }, taskTitle(task ?? "", found?.title).name)),
        terminalLink(contest, submission)),
      submission ? sections.map((section) => section(submission, entrant, contest)) : empty("No such submission yet", "If it has just been handed in, it appears here in a moment."),
    ];
  });
}
