// The dashboard of an ML leaderboard.
import { field } from "../../fields.js";
import { caption } from "./credit.js";
import { curvesPage } from "./curves.js";
import { leadersPanel, rankingsPage, tasksOf } from "./rankings.js";
import { rocChart } from "./roc.js";

/** @param {string} title */
function splitTitle(title) {
  const [, name, detail] = /^(.+) \((\w+ split, \d+ rows)\)$/s.exec(title) ?? [];
  return name ? { name, detail } : undefined;
}

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Predictions",
  unit: "%",
  minor: () => true, // the caption has them, however many tasks there are
  caption,
  panel: leadersPanel,
  splitTitle,
  pages: [
    { path: "rankings", view: rankingsPage, tab: "Rankings", offered: (contest) => !contest.alone && tasksOf(contest).length > 1 },
    { path: "curves", view: curvesPage, tab: "Metrics", late: true },
  ],
  exhibits: {
    roc: (_, text) => rocChart([{ name: "This entry", colour: "var(--series-0)", points: JSON.parse(text) }]),
  },
  fields: () => [
    field("Model (optional)", "model"), field("Team (optional)", "team"), field("Institution (optional)", "institution"),
    field("Link to the paper (optional)", "paper", { type: "url" }), field("Link to the code (optional)", "code", { type: "url" }),
  ],
};
