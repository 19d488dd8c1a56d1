// What an entry scored on a task, and the model and the people behind it.
import { h } from "../../dom.js";
import { linked } from "../../parts.js";
/** @import {Child} from "../../dom.js" */
/** @typedef {Record<string, string | undefined>} Labels */

export const metricNames = new Map([["auroc", "AUROC"], ["f1", "F1"], ["accuracy", "Accuracy"]]);

const digits = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** @param {number | undefined} value */
export const percentage = (value) => (value === undefined ? "–" : `${digits.format(value)}%`);

/** The tasks that some columns or figures are of. @param {string[]} names */
export const tasksIn = (names) => [...new Set(names.flatMap((name) => /^(.+)_(?:auroc|accuracy)$/s.exec(name)?.[1] ?? []))].sort();

/** @param {string} text @param {string | undefined} address @returns {Child} */
const reference = (text, address) => address && h("span", {}, `${text}: `, linked(address));

/** @param {Labels} labels @param {string} [prefix] @returns {Child} */
export const work = (labels, prefix = "") => [
  labels[`${prefix}model`] && h("bdi.model", {}, labels[`${prefix}model`]),
  reference("Paper", labels[`${prefix}paper`]),
  reference("Code", labels[`${prefix}code`]),
];

/** @param {Labels} labels @returns {Child} */
export const people = ({ team, institution }) => [team, institution].map((name) => name && h("bdi", {}, name));

/** @param {API.Standing} entry @param {string} task */
export const metrics = ({ figures = {} }, task) =>
  [...metricNames].map(([metric, name]) => `${task}_${metric}` in figures && h("span.metric", {}, `${name} `, h("b", {}, percentage(figures[`${task}_${metric}`]))));

/** Names one model above all of a row's scores only if it earned them all. @param {API.Standing} entry @returns {Child} */
export function caption(entry) {
  const { labels = {}, figures = {} } = entry;
  const tasks = tasksIn(Object.keys(figures));
  const shared = ["model", "paper", "code"].every((name) => new Set(tasks.map((task) => labels[`${task}_${name}`] ?? "")).size <= 1);
  const line = (/** @type {string} */ task) =>
    h("li", { key: task, class: shared && "roomy" },
      h("bdi.of-task", {}, task),
      h("span.metrics.roomy", {}, metrics(entry, task)),
      !shared && h("span.credit", {}, work(labels, `${task}_`)));
  return [h("p.credit", {}, shared && work(labels), people(labels)), h("ul.by-task", {}, tasks.map(line))];
}
