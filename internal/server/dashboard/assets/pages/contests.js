// The list of contests.
import { load, polled } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { empty, provisional, tag, when } from "../parts.js";
import { contestLink } from "../route.js";
import { example, trackOf } from "../track.js";

/** @param {API.Summary} summary */
const lead = ({ leader, tied }) =>
  [h("span.rank.first", { "aria-label": "In the lead:" }, 1), h("span", {}, h("b", {}, h("bdi", {}, leader)), tied ? ` and ${count(tied, "other")}` : null)];

/** @param {API.Summary} summary @param {boolean | undefined} alone whether the viewer sees no results but their own */
const contestCard = (summary, alone) =>
  h("a.card.contest", { key: summary.contest, href: contestLink(summary.contest) },
    h("p.eyebrow", {}, trackOf(summary.track).name),
    h("h2", {}, summary.contest),
    h("p.note", {}, !alone && `${count(summary.entrants, trackOf(summary.track).entrant.toLowerCase())} · `, `${count(summary.tasks, "task")} `,
      summary.private && tag("plain", "private"), provisional(summary.provisional)),
    h("p.leader", {}, summary.leader ? lead(summary) : h("span.note", {}, alone ? "Your results" : summary.entrants ? "Nobody leads yet" : "No scores to show yet")));

/** @param {API.Me} me @returns {import("../dom.js").Child} */
export function contestsPage(me) {
  const advice = me.role === "organiser"
    ? ["Score something, and it appears here by itself:", h("code", {}, example)]
    : [me.role === "public" ? "Private contests appear once you sign in." : "Yours appear here once they have begun."];
  return [
    h("div.masthead", {}, h("h1", {}, "Contests")),
    when(load("v1/contests", polled()), (/** @type {API.List<API.Summary>} */ list) =>
      list?.length ? h("div.cards", {}, list.map((summary) => contestCard(summary, summary.confidential && me.role !== "organiser"))) : empty("No contests yet", ...advice)),
  ];
}
