// What handing in to a task now would mean.
import { h } from "../dom.js";
import { number, time } from "../format.js";
import { notice } from "../parts.js";
import { link } from "../route.js";
/** @import {Contest} from "../contest.js" */

/** @param {API.Terms} terms */
function deadline({ due, extended, late, closed, penalty }) {
  if (!due) return null;
  const date = `${time(due)}${extended ? " (with your extension)" : ""}`;
  if (closed) return notice("bad", h("b", {}, "Closed. "), `It was due ${date}. What you hand in now earns nothing.`);
  if (penalty) return notice("bad", h("b", {}, "Late. "), `It was due ${date}. Handing in now takes ${number(penalty)}% off the grade.`);
  if (late) return notice("wait", h("b", {}, "Late. "), `It was due ${date}. Nothing is taken off for that.`);
  return notice("plain", h("b", {}, "Due "), `${date}. Handing in now is in time.`);
}

/** @param {API.Terms} terms */
function allowance({ quota }) {
  if (!quota) return null;
  const { left, limit, renews } = quota;
  return notice(left ? "plain" : "bad", h("b", {}, `${number(left)} of ${number(limit)} left. `),
    !left && "One more would be refused. ", renews ? `The count starts again at ${time(renews)}.` : null);
}

/** @param {Contest} contest @param {API.Terms} terms @param {string} entrant */
function replacement({ board }, { task, counts, counting, replaceable }, entrant) {
  if (replaceable) return notice("plain", h("b", {}, "Handed in so far: "), `${replaceable.join(", ")}. A new file is added to them, unless you choose to replace the one of its name.`);
  if (!counts) return null;
  if (!counting) return notice("plain", counts === "best" ? "Your best submission counts." : "It replaces nothing. Your latest submission counts.");
  const { submission: id, kind, points } = counting;
  const held = [h("a", { href: link("submission", { entrant, task, kind, id, split: board.split }) }, `submission ${id}`), points !== undefined && `, which scores ${number(points)}`];
  return counts === "best"
    ? notice("plain", "Your best submission counts. So far that is ", held, ".")
    : notice("wait", h("b", {}, "It replaces "), held, ", even if it does worse.");
}

/** @param {Contest} contest @param {API.Terms} terms @param {string | undefined} entrant */
export const termsView = (contest, terms, entrant) =>
  h("div.terms", {}, deadline(terms), entrant && [allowance(terms), replacement(contest, terms, entrant)]);
