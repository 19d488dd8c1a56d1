// The organiser's view of the pipeline.
import { load, polled } from "../api.js";
import { h } from "../dom.js";
import { count, greatest, number } from "../format.js";
import { bar, card, notice, paged, table, tag, tiles, when } from "../parts.js";
import { jobsCard, lettersCard } from "./troubles.js";
/** @import {Child} from "../dom.js" */

/** @param {API.Status} status */
function lag({ lag: stages }) {
  const most = greatest(stages?.map(({ records }) => records) ?? [], 1);
  return card("Lag", "Records that each stage has yet to read", table("Lag", ["Stage", "Backlog", "#Records"], stages?.map(({ stage, records }) =>
    h("tr", { key: stage }, h("th", { scope: "row" }, stage), h("td.wide", {}, records ? bar(records / most) : tag("good", "up to date")), h("td.number", {}, number(records))))));
}

/** Green only while nothing waits for an organiser. @param {API.Status} status @param {boolean} answering @returns {[tone: string, text: string]} */
function health({ ready, jobs: { errored, blocked } }, answering) {
  if (!ready || !answering) return ["bad", "Not ready"];
  if (errored) return ["bad", `${count(errored, "job")} errored`];
  return blocked ? ["wait", `${count(blocked, "job")} blocked`] : ["good", "Ready"];
}

/** Contests with errored jobs come first, and then those with blocked ones. @param {API.Status} status */
function unfinishedJobs({ unfinished }) {
  const urgency = (/** @type {API.ContestJobs} */ { jobs }) => (jobs.errored ? 2 : jobs.blocked ? 1 : 0);
  return paged("contests", (unfinished ?? []).toSorted((a, b) => urgency(b) - urgency(a)), 3, (shown) => shown.map(jobsCard));
}

/** @returns {Child} */
export function statusPage() {
  const loaded = load("v1/status", polled());
  const [tone, text] = loaded.data ? health(loaded.data, !loaded.problem) : [];
  return [
    h("div.masthead", {}, h("h1", {}, "Pipeline", loaded.data && h("span.pulse", { class: tone, role: "status" }, text))),
    when(loaded, (/** @type {API.Status} */ status) => {
      const { open, done, reused, errored, blocked } = status.jobs;
      /** @type {[string, number | undefined][]} */
      const figures = [
        ["Open jobs", open], ["Jobs done", done], ["Cache hits", reused], ["Evaluations", status.evaluations],
        ["Errored jobs", errored], ["Blocked jobs", blocked], ["Dead letters", status.dead_letters], ["Viewers", status.viewers],
      ];
      return [
        loaded.problem && notice("bad", `${loaded.problem.message} These figures are the last that it gave.`),
        status.problems?.map((problem) => notice("bad", problem)),
        tiles(figures.map(([name, value]) => [name, number(value ?? 0)])),
        unfinishedJobs(status),
        lettersCard(status.dead_letters),
        lag(status),
      ];
    }),
  ];
}
