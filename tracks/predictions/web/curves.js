// Each predictions task's metrics with their intervals, and its ROC curves.
import { place, roundAxis } from "../../charts.js";
import { h } from "../../dom.js";
import { aligned, greatest, number } from "../../format.js";
import { card, empty, grouped, paged, table } from "../../parts.js";
import { metricNames } from "./credit.js";
import { rocChart } from "./roc.js";
/** @import {Contest} from "../../contest.js" */

const chartedCurves = 10;

/** @param {Contest} contest @param {string} metric @param {API.Curve[]} curves */
function intervals(contest, metric, curves) {
  const measured = curves.filter(({ metrics }) => metrics[metric]);
  const ends = measured.flatMap(({ metrics }) => metrics[metric]);
  const axis = roundAxis(-greatest(ends.map((end) => -end), -Infinity), greatest(ends));
  const format = aligned(ends);
  const row = (/** @type {API.Curve} */ { entrant, metrics }) => {
    const [low, value, high] = metrics[metric];
    const [x1, cx, x2] = metrics[metric].map((end) => `${place(axis, end)}%`);
    return h("tr", { key: entrant, vars: { colour: contest.colour(entrant) } },
      h("th", { scope: "row" }, contest.who(entrant)),
      h("td.wide", {}, h("svg.interval", { "aria-hidden": "true" }, h("line", { x1, x2, y1: "50%", y2: "50%" }), h("circle", { cx, cy: "50%", r: 6 }))),
      h("td.number", {}, h("b", {}, format(value)), h("small.note.below", {}, `${format(low)} to ${format(high)}`)));
  };
  const name = metricNames.get(metric) ?? metric;
  return table(name, [name, `Scale: ${number(axis.low)} to ${number(axis.high)}`, "#Per cent"], measured.map(row));
}

/** @param {Contest} contest @param {string} task @param {API.Curve[]} curves */
function taskCard(contest, task, curves) {
  const metrics = [...new Set(curves.flatMap((curve) => Object.keys(curve.metrics)))];
  const drawn = curves.filter(({ roc }) => roc).slice(0, chartedCurves);
  return card(task, "Bars are 95% bootstrap intervals.", h("div", { class: drawn.length > 0 && "beside" },
    h("div.column", {}, paged(task, curves, 20, (shown) => metrics.map((metric) => intervals(contest, metric, shown)))),
    drawn.length > 0 && h("div", {},
      rocChart(drawn.map(({ entrant, roc = [] }) => ({ name: contest.name(entrant), colour: contest.colour(entrant), points: roc }))),
      h("p.legend", {}, drawn.map(({ entrant }) => contest.who(entrant))))));
}

/** @param {Contest} contest */
export const curvesPage = (contest) =>
  contest.overview(({ curves }) => {
    if (!curves?.length) return empty("No metrics to show", "They appear here once an entry has been scored and its split is revealed.");
    const total = (/** @type {API.Curve} */ { metrics }) => Object.values(metrics).reduce((sum, [, value]) => sum + value, 0);
    return grouped(curves, ({ task }) => task).map(([task, group]) => taskCard(contest, task, group.sort((a, b) => total(b) - total(a))));
  });
