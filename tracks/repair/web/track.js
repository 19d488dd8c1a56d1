// The dashboard of a repair benchmark.
import { h } from "../../dom.js";
import { choice } from "../../fields.js";
import { alone } from "./alone.js";
import { verdictsPage } from "./verdicts.js";

const percentage = new Intl.NumberFormat(undefined, { style: "percent", minimumFractionDigits: 1 });

/** @param {API.Standing} entry */
const resolved = ({ figures: { share, share_low: low, share_high: high, bugs } = {} }) =>
  share !== undefined && h("p.resolved", {}, h("b", {}, percentage.format(share)), ` of ${bugs} `, h("span", {}, `(${percentage.format(low)} to ${percentage.format(high)})`));

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Program repair",
  entrant: "Tool",
  note: "Correct patches pass a private suite too, plausible ones have none to pass, and overfitting ones fail it.",
  minor: ({ name }) => name.startsWith("share") || name === "unique",
  caption: resolved,
  panel: alone,
  tones: { good: ["correct", "plausible", "pass"], wait: ["overfitting", "flaky"], plain: ["empty", "broken_bug"] },
  pages: [{ path: "verdicts", view: verdictsPage, tab: "Verdicts" }],
  fields: () => choice("If a patch has the same file name", "replace", [["false", "Keep it, and add this one"], ["true", "Replace it with this one"]]),
};
