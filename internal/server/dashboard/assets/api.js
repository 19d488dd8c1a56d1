// Requests, and a cache that holds just what the page on show reads.
import { redraw } from "./dom.js";

/** A request that failed. Its status is 0 if there was no answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** Whether the server said no, as opposed to being away or busy. */
  get refused() {
    return this.status >= 400 && this.status < 500 && this.status !== 429;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Problem ? error : new Problem(0, "The server does not answer.");
  }
}

const tokenKey = "scoreline.token";

export const token = () => localStorage.getItem(tokenKey) ?? "";

/** @type {((before: string) => void)[]} */
const forgetters = [];
let known = token();

/** Calls back, with the token that was, whenever any tab signs in or out. @param {(before: string) => void} forget */
export const onNewViewer = (forget) => forgetters.push(forget);

function noticeViewer() {
  const before = known;
  known = token();
  if (known !== before) for (const forget of forgetters) forget(before);
  redraw();
}
addEventListener("storage", noticeViewer);
addEventListener("pageshow", noticeViewer);

/** Signs in, or with "" out. @param {string} value */
export function setToken(value) {
  if (value) localStorage.setItem(tokenKey, value);
  else localStorage.removeItem(tokenKey);
  noticeViewer();
}

/** Throws unless the answer is a success. A token that the server no longer takes is signed out. @param {string} path @param {RequestInit} [init] */
export async function request(path, init = {}, bearer = token()) {
  const response = await fetch(path, { ...init, headers: bearer ? { Authorization: `Bearer ${bearer}` } : {} });
  if (response.status === 401 && bearer && bearer === token()) setToken("");
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail || problem.title || `The server answered with status ${response.status}.`);
}

/** @template T @typedef {{data?: T, problem?: Problem}} Loaded */
/** @typedef {Loaded<any> & {version?: string, busy?: boolean, used?: boolean}} Entry */

/** @type {Map<string, Entry>} */
const cache = new Map();
const restMs = 1000;

/** @param {string} path @param {Entry} entry @param {string} version */
async function refresh(path, entry, version) {
  entry.busy = true;
  entry.version = version;
  try {
    const response = await request(path);
    entry.data = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
    entry.problem = undefined;
  } catch (error) {
    entry.problem = Problem.from(error);
    if (entry.problem.refused) entry.data = undefined;
    else entry.version = undefined;
  }
  redraw();
  setTimeout(() => {
    entry.busy = false;
    redraw();
  }, restMs);
}

/**
 * Gives what is known of a path now, and redraws when there is more. It asks again
 * when the version changes or the server was away, at most once a second, and keeps
 * the old answer meanwhile.
 * @param {string} path
 * @returns {Loaded<any>}
 */
export function load(path, version = "") {
  const entry = cache.get(path) ?? {};
  cache.set(path, entry);
  entry.used = true;
  if (entry.version !== version && !entry.busy) refresh(path, entry, version);
  return entry;
}

/** Forgets whatever has not been loaded since the last call. */
export function sweep() {
  for (const [key, entry] of cache) {
    if (!entry.used) cache.delete(key);
    entry.used = false;
  }
}

/** Forgets every answer, so that each is asked for again. */
export const forgetAnswers = () => cache.clear();
onNewViewer(forgetAnswers);

let ticks = 0;
setInterval(() => {
  ticks++;
  redraw();
}, 3000);

/** A version for what has no event stream: it changes every few seconds. */
export const polled = () => String(ticks);
