// Follows one board's events. EventSource cannot send a token, so this uses fetch.
import { forgetAnswers, onNewViewer, Problem, request } from "./api.js";
import { redraw } from "./dom.js";

/** @typedef {{places?: number, placedAt?: number, points?: number, scoredAt?: number}} Move the last change of an entrant's rank, and of their score */
/** @typedef {{board?: API.Board, problem?: Problem, live: boolean, moves: Map<string, Move>}} Feed */

/** A connection that misses several heartbeats is taken for dead. */
const silenceMs = 50_000;
const firstWaitMs = 500;
const longestWaitMs = 10_000;

/** @param {Feed} feed @param {API.Board} board */
function accept(feed, board) {
  const before = new Map(feed.board?.entries?.map((entry) => [entry.entrant, entry]));
  for (const { entrant, rank, score = 0 } of feed.board ? (board.entries ?? []) : []) {
    const old = before.get(entrant);
    const places = old?.rank && rank ? old.rank - rank : 0;
    const points = score - (old?.score ?? 0);
    const move = feed.moves.get(entrant) ?? {};
    if (places) Object.assign(move, { places, placedAt: Date.now() });
    if (points) Object.assign(move, { points, scoredAt: Date.now() });
    feed.moves.set(entrant, move);
  }
  Object.assign(feed, { board, problem: undefined, live: true });
  redraw();
}

/** Reads events until the connection ends. @param {string} path @param {Feed} feed @param {AbortSignal} stop */
async function listen(path, feed, stop) {
  const hangUp = new AbortController();
  const watch = () => setTimeout(() => hangUp.abort(), silenceMs);
  let watchdog = watch();
  try {
    const { body } = await request(path, { signal: AbortSignal.any([stop, hangUp.signal]), cache: "no-store" });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk; (chunk = (await reader?.read())?.value) !== undefined; ) {
      clearTimeout(watchdog);
      watchdog = watch();
      const events = (rest + chunk).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) {
        const lines = event.split("\n");
        const field = (/** @type {string} */ name) => lines.find((line) => line.startsWith(name))?.slice(name.length).trim() ?? "";
        if (field("event:") === "gone") {
          forgetAnswers();
          throw new Problem(404, "This board is no longer open to you.");
        }
        if (field("event:") === "standings") accept(feed, JSON.parse(field("data:")));
      }
    }
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}

/** Tries for ever, since even a refusal may end: a contest can start or be made public. @param {string} path @param {Feed} feed @param {AbortSignal} stop */
async function keepListening(path, feed, stop) {
  for (let wait = firstWaitMs; !stop.aborted; wait = Math.min(2 * wait, longestWaitMs)) {
    const problem = Problem.from(await listen(path, feed, stop).catch((error) => error));
    if (stop.aborted) return;
    if (feed.live) wait = firstWaitMs;
    Object.assign(feed, { problem, live: false, board: problem.refused ? undefined : feed.board });
    redraw();
    // The jitter keeps a hall full of viewers from coming back at once.
    await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random() / 2)));
  }
}

/** @type {{path: string, feed: Feed, stop?: AbortController} | undefined} */
let current;

/** A hidden tab holds no connection: a browser has only six for each server. */
function reconnect() {
  if (!current) return;
  current.stop?.abort();
  if (document.hidden) return;
  current.stop = new AbortController();
  keepListening(current.path, current.feed, current.stop.signal);
}
document.addEventListener("visibilitychange", reconnect);

export function unfollow() {
  current?.stop?.abort();
  current = undefined;
}
onNewViewer(unfollow);

/** Gives the latest from a stream, and leaves any other. @param {string} path */
export function follow(path) {
  if (current?.path !== path) {
    unfollow();
    current = { path, feed: { live: false, moves: new Map() } };
    reconnect();
  }
  return current.feed;
}
