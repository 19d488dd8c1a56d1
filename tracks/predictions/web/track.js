// The dashboard of an ML leaderboard.
import { field } from "../../fields.js";
import { curvesPage } from "./curves.js";
import { rocChart } from "./roc.js";

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Predictions",
  minor: ({ name }) => /_(low|high)$/.test(name),
  pages: [{ path: "curves", view: curvesPage, tab: "Metrics", late: true }],
  exhibits: {
    roc: (_, text) => rocChart([{ name: "This entry", colour: "var(--series-0)", points: JSON.parse(text) }]),
  },
  fields: () => [
    field("Model (optional)", "model"), field("Team (optional)", "team"), field("Institution (optional)", "institution"),
    field("Link to the paper (optional)", "paper", { type: "url" }), field("Link to the code (optional)", "code", { type: "url" }),
  ],
};
