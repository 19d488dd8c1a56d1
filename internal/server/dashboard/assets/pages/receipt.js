// What became of the file that was just handed in.
import { h } from "../dom.js";
import { number } from "../format.js";
import { notice } from "../parts.js";
import { link } from "../route.js";
import { isWithheld, takenTag } from "./withheld.js";
/** @import {Contest} from "../contest.js" */

/**
 * @typedef {object} Sent
 * @property {API.Receipt} receipt
 * @property {boolean} repeat whether the server had it already
 * @property {string} taskName
 * @property {string} file its name
 * @property {string} version of the board, before it was sent
 */

/** @param {Contest} contest @param {Sent} sent @returns {API.ResultRow | undefined} */
function resultOf(contest, { receipt: { entrant, task, submission }, repeat, version }) {
  // Until the board moves, a result under this id is that of a file which was replaced.
  if (!repeat && version === contest.board.version) return undefined;
  /** @type {API.ResultRow[] | undefined} */
  const rows = contest.load("results", { entrant, task, run: "" }).data;
  return rows?.find((row) => row.submission === submission);
}

/** @param {Contest} contest @param {Sent} sent */
export function receiptView(contest, sent) {
  const { receipt: { entrant, task, submission: id, split }, repeat, taskName, file } = sent;
  const result = resultOf(contest, sent);
  const verdict = result?.verdict ?? "pending";
  const hidden = verdict === "scored" && isWithheld(contest);
  const tone = contest.tone(verdict);
  const frozen = !contest.organiser && (contest.board.freeze_at ?? Infinity) <= Date.now();

  let heading = [h("b", {}, "Received. "), `${file} is submission ${id} to ${taskName}.`];
  if (verdict === "rejected") heading = [h("b", {}, "Not taken. "), `${file} does not count for ${taskName}.`];
  else if (repeat) heading = [h("b", {}, "Nothing new. "), `${file} is the same as submission ${id} to ${taskName}.`];

  const scored = result && !hidden && !["pending", "errored", "rejected", "ignored"].includes(verdict);
  const reason = result?.reason ?? (frozen ? "The board is frozen, so its verdict may not show until the freeze ends." : "Its verdict will show here.");
  return notice(hidden || (repeat && tone === "good") ? "plain" : tone,
    h("span", {}, heading),
    h("span", {}, hidden ? takenTag : contest.verdict(verdict), " ", scored && h("b", {}, `It scores ${number(result.points)}. `), reason),
    h("a", { href: link("submission", { entrant, task, kind: result?.kind, id, split, run: "" }) }, "Open the submission"));
}
