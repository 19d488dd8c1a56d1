// The dashboard of a lab.
import { contestPath, downloadButton } from "../../act.js";
import { h } from "../../dom.js";
import { failuresPage } from "./failures.js";
import { pairPage, similarPage } from "./similar.js";
import { testsPage } from "./tests.js";
/** @import {Contest} from "../../contest.js" */

/** @param {Contest} contest @param {API.Submission} submission */
function terminalLink({ board, me, organiser, params: { entrant = "", task = "" } }, submission) {
  if (!me.terminals || !organiser || submission.verdict === "missing") return null;
  const query = new URLSearchParams({ contest: board.contest, task, entrant, kind: submission.kind, submission: submission.id });
  return h("a.button", { href: `terminal.html?${query}`, target: "_blank" }, h("span.prompt", { "aria-hidden": "true" }, ">_"), "Open a terminal");
}

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Programming lab",
  entrant: "Student",
  unit: "%",
  example: "scoreline score lab policy.yml submissions/",
  tones: { good: ["pass"], plain: ["missing"] },
  pages: [
    { path: "tests", view: testsPage, tab: "Tests", offered: (contest) => !contest.alone },
    { path: "similar", view: similarPage, tab: "Similar pairs", offered: (contest) => contest.organiser, late: true },
    { path: "failures", view: failuresPage },
    { path: "pair", view: pairPage },
  ],
  actions: terminalLink,
  downloads: (contest) => downloadButton("Download the gradebook", contestPath(contest, "gradebook"), `${contest.board.contest}-gradebook.csv`),
};
