// The chart of ROC curves.
import { lineChart, roundAxis } from "../../charts.js";
import { h } from "../../dom.js";
/** @import {Line} from "../../charts.js" */

/** @param {Line[]} lines */
export function rocChart(lines) {
  const rate = roundAxis(0, 1);
  /** @type {Line} */
  const chance = { name: "Chance", colour: "var(--muted)", points: [[0, 0], [1, 1]], dashed: true };
  return h("figure.roc", {},
    h("div.plot", {}, lineChart("ROC curve", rate, rate, [...lines, chance])),
    h("figcaption.note", {}, "True positive rate (up) against false positive rate (across). The dashes are chance."));
}
