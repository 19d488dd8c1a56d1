// Line charts in SVG. Places are percentages, so a chart fills any box while its text keeps its size.
import { h } from "./dom.js";
import { greatest, number, timeZone } from "./format.js";

/** @typedef {{low: number, high: number, ticks: [number, string][]}} Axis */
/** @typedef {{name: string, colour: string, points: API.Pair[], dashed?: boolean, dot?: boolean}} Line */

/** An axis that ends on round numbers. @param {number} low @param {number} high @returns {Axis} */
export function roundAxis(low, high) {
  const rough = (high - low || 1) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((n) => n * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  const values = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { low: first * step, high: last * step, ticks: values.map((value) => [value, number(value)]) };
}

const day = 86_400;
const timeSteps = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, day];

/** An axis with about four ticks, on round times. @param {number} low @param {number} high @returns {Axis} */
function timeAxis(low, high) {
  const hours = (high - low) / 3_600_000;
  /** @type {Intl.DateTimeFormatOptions} */
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", second: hours < 0.2 ? "2-digit" : undefined, weekday: hours > 18 ? "short" : undefined };
  const format = new Intl.DateTimeFormat(undefined, { timeZone, ...(hours > 48 ? { day: "numeric", month: "short" } : clock) });
  const step = 1000 * (timeSteps.find((seconds) => seconds >= hours * 900) ?? day * Math.ceil(hours / 96));
  const values = [];
  for (let at = Math.ceil(low / step) * step; at <= high; at += step) values.push(at);
  return { low, high, ticks: values.map((value) => [value, format.format(value)]) };
}

/** @param {Axis} axis @param {number} value */
export const place = ({ low, high }, value) => Math.round((10_000 * (value - low)) / (high - low)) / 100;

/** Draws the first line on top. @param {string} label @param {Axis} x @param {Axis} y @param {Line[]} lines */
export function lineChart(label, x, y, lines) {
  const left = (/** @type {number} */ value) => place(x, value);
  const top = (/** @type {number} */ value) => 100 - place(y, value);
  const stacked = lines.toReversed();
  return h("svg.chart", { role: "img", "aria-label": label },
    y.ticks.map(([value, text]) => [
      h("line.rule", { x1: 0, x2: "100%", y1: `${top(value)}%`, y2: `${top(value)}%` }),
      h("text", { x: -8, y: `${top(value)}%`, dy: "0.35em", "text-anchor": "end" }, text),
    ]),
    x.ticks.map(([value, text]) => h("text", { x: `${left(value)}%`, y: "100%", dy: "1.6em", "text-anchor": "middle" }, text)),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      stacked.map(({ name, colour, points, dashed }) =>
        h("polyline", { class: dashed && "dashed", vars: { colour }, points: points.map(([a, b]) => `${left(a)},${top(b)}`).join(" ") }, h("title", {}, name)))),
    stacked.map(({ colour, points, dot }) => dot && points.slice(-1).map(([a, b]) => h("circle", { cx: `${left(a)}%`, cy: `${top(b)}%`, r: 5, vars: { colour } }))));
}

/** Scores that start from nothing and hold until they next change. @param {Line[]} lines */
export function stepChart(lines) {
  const all = lines.flatMap((line) => line.points);
  const [times, scores] = [all.map(([at]) => at), all.map(([, score]) => score)];
  const [first, last] = [-greatest(times.map((at) => -at), -Infinity), greatest(times)];
  const margin = Math.max((last - first) / 25, 5000);
  const x = timeAxis(first - margin, last + margin);
  const stepped = lines.map((line) => {
    /** @type {API.Pair[]} */
    const points = [[x.low, 0]];
    for (const [at, score] of line.points) points.push([at, points[points.length - 1][1]], [at, score]);
    points.push([x.high, points[points.length - 1][1]]);
    return { ...line, points, dot: true };
  });
  return h("div.plot", {}, lineChart("Score over time", x, roundAxis(-greatest(scores.map((score) => -score)), greatest(scores)), stepped));
}
