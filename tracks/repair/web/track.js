// The dashboard of a repair benchmark.
import { verdictsPage } from "./verdicts.js";

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Program repair",
  entrant: "Tool",
  tones: { good: ["correct", "plausible", "pass"], wait: ["overfitting"], plain: ["empty", "broken_bug"] },
  pages: [{ path: "verdicts", view: verdictsPage, tab: "Verdicts" }],
};
