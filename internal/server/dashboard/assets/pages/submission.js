// One submission, with all the evidence for its verdict.
import { h } from "../dom.js";
import { exhibits } from "../exhibits.js";
import { number, time, words } from "../format.js";
import { card, empty, fold, linked, paged, tag, when } from "../parts.js";
import { link } from "../route.js";
import { overrideSection } from "./override.js";
import { isWithheld, takenTag } from "./withheld.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @typedef {(submission: API.Submission, entrant: string, contest: Contest) => Child} Section */

/** @type {Section} */
const judgement = (s, _, contest) =>
  card(`${s.kind} ${s.id}`, time(s.time),
    h("p.judgement", {}, isWithheld(contest) && s.verdict === "scored" ? takenTag : contest.verdict(s.verdict),
      !isWithheld(contest) && h("b", {}, contest.amount(s.points)), h("span", {}, s.reason)),
    s.evidence && paged("evidence", s.evidence, 50, (lines) => h("ul.evidence", {}, lines.map((line) => h("li", {}, line)))),
    s.details && fold("details", "Details", () =>
      h("dl.details", {}, Object.entries(s.details ?? {}).map(([name, value]) => [h("dt", {}, words(name)), h("dd", {}, linked(value))]))));

/** The first test that went wrong starts open. @type {Section} */
function tests({ tests: list }, entrant, contest) {
  if (!list?.length) return null;
  const firstBad = list.findIndex((test) => contest.tone(test.verdict) === "bad" && test.exhibits);
  const passed = list.filter((test) => contest.tone(test.verdict) === "good").length;
  return card("Tests", `${passed} of ${list.length} passed`, paged("tests", list, 100, (shown) => shown.map((test, i) => {
    const summary = [
      h("span.task", {}, test.name || "Hidden test", h("small", {}, test.reason)),
      test.hidden && tag("plain", "hidden"),
      contest.verdict(test.verdict),
      test.max_points ? h("b.number", {}, `${number(test.points ?? 0)} / ${number(test.max_points)}`) : null,
    ];
    return test.exhibits ? fold(`test ${i}`, summary, () => exhibits(contest, `test ${i}`, entrant, test.exhibits), i === firstBad) : h("div.unfoldable", {}, summary);
  })));
}

/** @type {Section} */
const evidence = (s, entrant, contest) => s.exhibits && card("Evidence", null, h("div.column", {}, exhibits(contest, "submission", entrant, s.exhibits)));

/** The page from top to bottom. A section with nothing to say returns nothing. */
const sections = [judgement, overrideSection, tests, evidence];

/** @param {Contest} contest */
export function submissionPage(contest) {
  const { entrant = "", task, kind, id } = contest.params;
  return when(contest.load("explanation", { entrant, task, kind, submission: id }), (/** @type {API.Explanation} */ { tasks }) => {
    const found = tasks?.find(({ sheet }) => sheet.task === task);
    const submission = found?.sheet.submissions?.find((s) => s.id === id && (!kind || s.kind === kind));
    return [
      h("div.lead", {},
        h("p.crumbs", {}, contest.who(entrant), " / ", h("a", { href: link("entrant", { entrant, task }) }, contest.taskTitle(task ?? "", found?.title).name)),
        submission && contest.track.actions(contest, submission)),
      submission ? sections.map((section) => section(submission, entrant, contest)) : empty("No such submission yet", "If it has just been handed in, it appears here in a moment."),
    ];
  });
}
