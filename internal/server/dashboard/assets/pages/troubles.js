// The jobs and dead letters of the Pipeline page, and the buttons that deal with them.
import { load, polled, Problem, request } from "../api.js";
import { h } from "../dom.js";
import { exhibitFrame, logListing } from "../exhibits.js";
import { count, number, time } from "../format.js";
import { card, fold, pageState, remember, tag, when } from "../parts.js";
import { contestLink } from "../route.js";
/** @import {Child} from "../dom.js" */

const step = 10;
const tones = { errored: "bad", blocked: "wait", open: "plain" };

/** A button that posts, and beside it what came of that. @param {string} text @param {string} path @param {(answer: any) => string} describe */
function action(text, path, describe) {
  const key = `outcome ${path}`;
  const { busy, said } = pageState.get(key) ?? {};
  async function onclick() {
    if (pageState.get(key)?.busy) return;
    remember(key, { busy: true, said: "Sending…" });
    try {
      remember(key, { said: describe(await (await request(path, { method: "POST" })).json()) });
    } catch (error) {
      remember(key, { said: Problem.from(error).message });
    }
  }
  return h("span.action", { key }, h("button", { onclick, "aria-disabled": busy && "true" }, text), h("span.note", { role: "status" }, said));
}

/** Shows a long list of the server's, a few items at a time. @template T @param {string} path @param {number} total @param {(item: T) => Child} view @returns {Child} */
function stretch(path, total, view) {
  const key = `offset ${path}`;
  const last = step * Math.floor((total - 1) / step);
  const offset = Math.min(pageState.get(key) ?? 0, last);
  const turn = (/** @type {string} */ text, /** @type {number} */ to) =>
    h("button", { "aria-disabled": to === offset && "true", onclick: () => remember(key, to) }, text);
  return [
    total > step && h("p.more", {}, turn("Previous", Math.max(0, offset - step)), turn("Next", Math.min(last, offset + step)),
      ` ${number(offset + 1)} to ${number(Math.min(total, offset + step))} of ${number(total)}`),
    when(load(`${path}?offset=${offset}&limit=${step}`, polled()), (/** @type {T[]} */ items) => h("ul.troubles", {}, items.map(view))),
  ];
}

/** Leaves out the rows with nothing to say. @param {[string, Child][]} rows */
const facts = (rows) => h("dl.details", {}, rows.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string} text */
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {string} contest */
const contestPath = (contest) => `v1/contests/${encodeURIComponent(contest)}`;

/** @param {{retried: number}} answer */
const jobsRetried = ({ retried }) => `Retried ${count(retried, "job")} at ${time(Date.now())}.`;

/** @param {API.UnfinishedJob} job */
function jobView({ key, state, contest, task, entrant, kind, label, cause, log, cure }) {
  const id = `${contest} ${task} ${key}`;
  return h("li", { key: id },
    h("div.lead", {},
      h("h3", {}, tag(tones[state], state), " ", label || kind),
      state === "errored" && action("Retry", `${contestPath(contest)}/retry?job=${key}`, jobsRetried)),
    facts([
      ["Task", task],
      ["Entrant", entrant && h("a", { href: contestLink(contest, "entrant", { entrant, task }) }, h("bdi", {}, entrant))],
      ["Cause", cause],
    ]),
    log && fold(`log ${id}`, "Log", () => exhibitFrame("The end of its log", logListing(`log ${id}`, log))),
    facts([["Cure", cure]]));
}

/** @param {API.ContestJobs} unfinished */
export function jobsCard({ contest, jobs: { errored = 0, blocked = 0, open = 0 } }) {
  const counts = Object.entries({ errored, blocked, open }).flatMap(([state, n]) => (n ? [`${number(n)} ${state}`] : []));
  return card(`Jobs of ${contest}`, h("a", { href: contestLink(contest) }, "Its board"),
    h("div.lead", {}, counts.join(", "), errored > 1 && action("Retry all errored", `${contestPath(contest)}/retry`, jobsRetried)),
    stretch(`${contestPath(contest)}/jobs`, errored + blocked + open, jobView));
}

/** @param {{retried: number, left: number, problems: string}} answer */
const lettersRetried = ({ retried, left, problems }) =>
  [retried && `Published ${count(retried, "record")} again.`, left && `${count(left, "record")} still cannot be used: ${problems}`].filter(Boolean).join(" ");

/** @param {API.Letter} letter */
const letterView = ({ id, contest, stage, source, reason, excerpt, cure, retriable }) =>
  h("li", { key: id },
    h("div.lead", {},
      h("h3", {}, source),
      h("span.action", {},
        retriable && action("Retry", `v1/deadletters/retry?id=${id}`, lettersRetried),
        action("Dismiss", `v1/deadletters/dismiss?id=${id}`, () => "Dismissed."))),
    facts([["Contest", contest], ["Stage", stage], ["Cause", reason], ["Cure", withCode(cure)]]),
    excerpt && fold(`record ${id}`, "Record", () => exhibitFrame("The start of the record", logListing(`record ${id}`, excerpt))));

/** @param {number} total */
export function lettersCard(total) {
  if (!total) return card("Dead letters", null, h("p.note", {}, "None: every record so far could be used, or has been dealt with."));
  return card("Dead letters", null,
    h("div.lead", {}, `${count(total, "record")} could not be used`, total > 1 && action("Retry all", "v1/deadletters/retry", lettersRetried)),
    stretch("v1/deadletters", total, letterView));
}
