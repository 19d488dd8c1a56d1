// Numbers, times and the tracks' own words, as people read them.

const loose = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2, signDisplay: "negative" });
const fixed = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "negative" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const period = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {number | undefined} value */
export const number = (value) => (value === undefined ? "–" : loose.format(value));

/** Chooses one format for a column, so that its digits line up. @param {(number | undefined)[]} values @returns {typeof number} */
export function aligned(values) {
  const whole = values.every((value) => Number.isInteger(value ?? 0));
  return (value) => (whole || value === undefined ? number(value) : fixed.format(value));
}

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number | undefined} ms */
export const time = (ms) => (ms ? moment.format(ms) : "");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** Splits a round's "project (delta scan, FROM to TO)" into a name and small print. Any other title is a name. @param {string} task @param {string} [title] */
export function taskTitle(task, title) {
  const [, project, scan, from, to] = /^(.+) \((\w+ scan), (\S+ \S+Z) to (\S+ \S+Z)\)$/.exec(title ?? "") ?? [];
  const [opens, closes] = [from, to].map((text) => Date.parse(text?.replace(" ", "T")));
  if (opens <= closes) return { name: project, detail: `${scan}, ${period.formatRange(opens, closes)}` };
  return { name: title || task, detail: title && title !== task ? task : "" };
}

/** The greatest value, without the limit that spreading has on a list's length. @param {number[]} values */
export const greatest = (values, floor = 0) => values.reduce((a, b) => Math.max(a, b), floor);

/** @typedef {{name: string, entrant: string, columns?: Map<string, string>, note?: string}} Track */

/** @type {Record<string, Track>} */
const tracks = {
  aixcc: {
    name: "Find and fix",
    entrant: "Team",
    columns: new Map([["vds", "Found"], ["prs", "Patched"], ["sas", "SARIF"], ["bdl", "Bundles"]]),
    note: "The parts are before the accuracy multiplier.",
  },
  repair: { name: "Program repair", entrant: "Tool" },
  lab: { name: "Programming lab", entrant: "Student" },
  predictions: { name: "Predictions", entrant: "Entrant" },
};

/** @param {string} id @returns {Track} */
export const track = (id) => tracks[id] ?? { name: id, entrant: "Entrant" };

/** @param {API.Board} board @param {API.Column} column */
export const heading = (board, column) => track(board.track).columns?.get(column.name) ?? words(column.name);

const tones = Object.entries({
  good: ["accurate", "correct", "plausible", "passed", "pass", "scored"],
  wait: ["pending", "errored", "overfitting"],
  plain: ["neutral", "ignored", "deleted", "duplicate", "missing", "empty", "withheld", "broken_bug"],
});

/** The class that colours a verdict. The many ways to fail are all "bad". @param {string} verdict */
export const tone = (verdict) => tones.find(([, verdicts]) => verdicts.includes(verdict))?.[0] ?? "bad";
