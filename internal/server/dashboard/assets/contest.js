// What every page about a contest is given, and the frame around those pages.
import { load, onNewViewer } from "./api.js";
import { h } from "./dom.js";
import { count, number, time, words } from "./format.js";
import { fold, notice, tag, when } from "./parts.js";
import { endpoint, link, relink } from "./route.js";
import { trackOf } from "./track.js";
/** @import {Child} from "./dom.js" */
/** @import {Params} from "./route.js" */
/** @import {Move} from "./stream.js" */

const colours = 10;

/** The verdicts that any track may give, and that are no failure. */
const tones = { good: ["passed", "scored"], wait: ["pending", "errored"], plain: ["ignored", "withheld"] };

/** Colours go by the order in which entrants were first seen, so they stay put as ranks change. @type {Map<string, Map<string, number>>} */
const palettes = new Map();
onNewViewer(() => palettes.clear());

export class Contest {
  /** @param {API.Board} board @param {API.Me} me @param {Params} params @param {Map<string, Move>} moves */
  constructor(board, me, params, moves) {
    this.board = board;
    this.me = me;
    this.params = params;
    this.moves = moves;
    this.entries = board.entries ?? [];
    this.standings = new Map(this.entries.map((entry) => [entry.entrant, entry]));
    this.track = trackOf(board.track);
    this.noun = this.track.entrant;
    /** What goes above a column of scores. */
    this.scoreHeading = this.track.unit === "%" ? "Score (%)" : "Score";
    /** Whether ranks tell anything, which they do not while all are level at 0. */
    this.ranked = this.entries.some(({ score }) => score);
    /** Whether the viewer sees everything. */
    this.organiser = me.role === "organiser" && params.view !== "public";
    /** The entrant who is signed in to this contest, if any. */
    this.own = board.you;
    /** Whether the viewer sees no results but their own. */
    this.alone = Boolean(board.confidential) && !this.organiser;
    this.palette = palettes.get(board.contest) ?? new Map();
    palettes.set(board.contest, this.palette);
    for (const { entrant } of this.entries) if (!this.palette.has(entrant)) this.palette.set(entrant, this.palette.size % colours);
  }

  /** Loads something that changes with the board. @param {string} name @param {Params} [params] */
  load(name, params) {
    return load(endpoint(name, params), this.board.version);
  }

  /** @param {(overview: API.Overview) => Child} view */
  overview(view) {
    return when(this.load("overview"), view);
  }

  /** @param {string} entrant */
  name(entrant) {
    return this.standings.get(entrant)?.labels?.name || entrant;
  }

  /** @param {string} entrant */
  colour(entrant) {
    return `var(--series-${this.palette.get(entrant) ?? 0})`;
  }

  /** An entrant's colour and name, leading to their page. @param {string} entrant */
  who(entrant) {
    return h("a.who", { href: link("entrant", { entrant }), title: entrant, vars: { colour: this.colour(entrant) } }, h("bdi", {}, this.name(entrant)));
  }

  /** A score with its unit. @param {number | undefined} score */
  amount(score) {
    if (score === undefined) return number(score);
    return this.track.unit === "%" ? `${number(score)}%` : count(score, "point");
  }

  /** A score where there is no room for a word. @param {number | undefined} score */
  figure(score) {
    return this.track.unit === "%" ? this.amount(score) : number(score);
  }

  /** @param {API.Column} column */
  heading({ name }) {
    return this.track.headings.get(name) ?? words(name);
  }

  /** A task's name and small print. @param {string} task @param {string} [title] */
  taskTitle(task, title = "") {
    return this.track.splitTitle(title) ?? { name: title || task, detail: title && title !== task ? task : "" };
  }

  /** The class that colours a verdict. The many ways to fail are all "bad". @param {string} verdict */
  tone(verdict) {
    return [this.track.tones, tones].flatMap(Object.entries).find(([, verdicts]) => verdicts.includes(verdict))?.[0] ?? "bad";
  }

  /** @param {string} name */
  verdict(name) {
    return tag(this.tone(name), words(name));
  }
}

/** @param {string} label @param {[text: string, href: string, chosen: boolean][]} choices */
export const switcher = (label, choices) =>
  choices.length > 1 &&
  h("nav.switcher", { key: label, "aria-label": label }, h("span", {}, label),
    choices.map(([text, href, chosen]) => h("a", { href, "aria-current": chosen && "true" }, text)));

/** @param {Contest} contest */
function notices({ board, organiser, noun }) {
  const { freeze_at: freeze, warnings = [] } = board;
  return [
    board.confidential && notice("plain", h("b", {}, "Private. "), organiser
      ? [`Each ${noun.toLowerCase()} sees only their own results. To publish the board, go to `, h("a", { href: link("manage") }, "Manage"), "."]
      : "Only you and the organisers see your results."),
    board.withheld && notice("wait", h("b", {}, "Withheld. "), organiser ? "Only organisers see these scores." : "The organisers have not revealed these scores yet."),
    freeze && freeze > Date.now() ? notice("plain", `The public board freezes at ${time(freeze)}.`) : null,
    freeze && freeze <= Date.now()
      ? notice("cold", h("b", {}, "Frozen. "), organiser ? `The public sees the board as it was at ${time(freeze)}. You see it live.` : `This is the board as it was at ${time(freeze)}.`)
      : null,
    warnings.length > 0 && h("div.notice.wait", {}, fold("warnings", `${count(warnings.length, "warning")} about the inputs`, () => h("ul", {}, warnings.map((text) => h("li", {}, text))))),
  ];
}

/** @param {Contest} contest @param {boolean} live @param {Child} tabs */
export function masthead(contest, live, tabs) {
  const { board, me, entries, organiser } = contest;
  const open = board.jobs?.open;
  return [
    h("div.masthead", {},
      h("div", {},
        h("p.eyebrow", {}, contest.track.name, entries.length > 0 && !contest.alone && ` · ${count(entries.length, contest.noun.toLowerCase())}`, open ? ` · ${count(open, "job")} to run` : null),
        h("h1", {}, h("bdi", {}, board.contest), h("span.pulse", { class: live ? "good" : "wait", role: "status" }, live ? "Live" : "Reconnecting"))),
      h("div.switchers", {},
        switcher("Split", (board.splits ?? []).map((split) => [split, relink({ split }), split === board.split])),
        switcher("Run", (board.runs ?? []).map((run) => [run, relink({ run }), run === board.run])),
        me.role === "organiser" && !board.confidential && switcher("View", [["organiser", relink({ view: "" }), organiser], ["public", link("", { view: "public", run: "" }), !organiser]]))),
    h("nav.tabs", { "aria-label": "Pages of this contest" }, tabs),
    h("div.notices", {}, notices(contest)),
  ];
}
