// Numbers, times and names, as people read them.

const loose = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2, signDisplay: "negative" });
const fixed = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "negative" });

/** The zone of every time on every page. It is the one that the server writes into reasons and working, and counts days in. */
export const timeZone = "UTC";
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long", hourCycle: "h23", timeZone });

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

/** The greatest value, without the limit that spreading has on a list's length. @param {number[]} values */
export const greatest = (values, floor = 0) => values.reduce((a, b) => Math.max(a, b), floor);
