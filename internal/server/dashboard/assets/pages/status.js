// The organiser's view of the pipeline.
import { load, polled } from "../api.js";
import { h } from "../dom.js";
import { greatest, number } from "../format.js";
import { bar, card, notice, table, tag, tiles, when } from "../parts.js";
/** @import {Child} from "../dom.js" */

/** @param {API.Status} status */
function lag({ lag: stages }) {
  const most = greatest(stages?.map(({ records }) => records) ?? [], 1);
  return card("Lag", "Records that each stage has yet to read", table("Lag", ["Stage", "Backlog", "#Records"], stages?.map(({ stage, records }) =>
    h("tr", { key: stage }, h("th", { scope: "row" }, stage), h("td.wide", {}, records ? bar(records / most) : tag("good", "up to date")), h("td.number", {}, number(records))))));
}

/** @param {API.Status} status */
function deadLetters({ letters, dead_letters: total }) {
  if (!letters?.length) return card("Dead letters", null, h("p.note", {}, "None: every record so far could be used."));
  return card("Dead letters", total > letters.length ? `The first ${letters.length} of ${number(total)}` : "Records that could not be used",
    table("Dead letters", ["Contest", "Stage", "Source", "Reason"], letters.map(({ contest, stage, source, reason }) =>
      h("tr", {}, h("td", {}, contest), h("td", {}, stage), h("td", {}, source), h("td.reason", {}, reason)))));
}

/** @returns {Child} */
export function statusPage() {
  const loaded = load("v1/status", polled());
  const healthy = loaded.data?.ready && !loaded.problem;
  return [
    h("div.masthead", {}, h("h1", {}, "Pipeline", loaded.data && h("span.pulse", { class: healthy ? "good" : "bad", role: "status" }, healthy ? "Ready" : "Not ready"))),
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
        lag(status),
        deadLetters(status),
      ];
    }),
  ];
}
