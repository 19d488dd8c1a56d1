// An entrant's own page while the scores are withheld.
import { h } from "../dom.js";
import { time } from "../format.js";
import { card, empty, paged, table, tag, when } from "../parts.js";
/** @import {Contest} from "../contest.js" */

/** @param {Contest} contest */
export const isWithheld = ({ board, organiser }) => Boolean(board.withheld) && !organiser;

/** Stands for the verdict of an entry whose score is not shown. */
export const takenTag = tag("plain", "taken");

/** @param {API.Terms | undefined} terms */
function whichCounts(terms) {
  if (terms?.counts === "best") return "Your best entry counts. Which one that is, is withheld too.";
  return terms?.counting && `Entry ${terms.counting.submission} counts, as the latest that was taken.`;
}

/** @param {Contest} contest @param {API.TaskSheet} taskSheet @param {API.Terms | undefined} terms */
function entriesView(contest, { title, sheet: { task, submissions } }, terms) {
  const { name, detail } = contest.taskTitle(task, title);
  const row = (/** @type {API.Submission} */ s) =>
    h("tr", { key: s.id },
      h("th", { scope: "row" }, `Entry ${s.id}`, h("small.note.below", {}, time(s.time))),
      h("td.reason", {}, s.verdict === "scored" ? takenTag : contest.verdict(s.verdict), " ", s.id === terms?.counting?.submission && [tag("cold", "counts"), " "], s.reason));
  return h("div", { key: task }, card(detail ? `${name} (${detail})` : name, whichCounts(terms),
    paged(task, (submissions ?? []).toReversed(), 25, (shown) => table(`Entries to ${name}`, ["Entry", "What became of it"], shown.map(row)))));
}

/** @param {Contest} contest @param {string} entrant */
export function withheldView(contest, entrant) {
  /** @type {API.Terms[] | undefined} */
  const terms = contest.load("terms").data;
  return [
    h("h2.title", {}, h("bdi", {}, entrant)),
    when(contest.load("explanation", { entrant }), (/** @type {API.Explanation} */ { tasks }) =>
      tasks?.length
        ? tasks.map((taskSheet) => entriesView(contest, taskSheet, terms?.find(({ task }) => task === taskSheet.sheet.task)))
        : empty("Nothing handed in yet", "Entries appear here as they arrive.")),
  ];
}
