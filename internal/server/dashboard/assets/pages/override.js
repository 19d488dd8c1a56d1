// Overrides: the form, the preview that comes before any is published, and the list.
import { act, contestPath, done, formState, hold, outcome, send, sinceActing, submitted } from "../act.js";
import { load } from "../api.js";
import { h } from "../dom.js";
import { choice, field } from "../fields.js";
import { count, number, time, words } from "../format.js";
import { card, fold, notice, paged, pageState, table, tag, when } from "../parts.js";
import { link } from "../route.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @typedef {Record<string, string | undefined>} Request the members of a POST to /overrides */

/** @param {Contest} contest @returns {import("../api.js").Loaded<API.Settings>} */
export const loadSettings = (contest) => load(contestPath(contest, "settings"), sinceActing(contest));

/** @param {API.Place} place */
const place = ({ rank, score }) => (score === undefined ? "no score" : [h("b", {}, number(score)), h("small.note.below", {}, `rank ${rank}`)]);

/** @param {Contest} contest @param {API.Move[]} moves @returns {Child} */
function movesTable(contest, moves) {
  const row = (/** @type {API.Move} */ { entrant, a, b, change, submissions }) =>
    h("tr", { key: entrant },
      h("th", { scope: "row" }, contest.who(entrant), submissions.length > 0 && h("small.note.below", {}, `${count(submissions.length, "submission")} judged differently`)),
      h("td.number", {}, place(a)),
      h("td.number", {}, place(b)),
      h("td.number", {}, change ? tag(change > 0 ? "good" : "bad", `${change > 0 ? "+" : ""}${number(change)}`) : "–"));
  if (!moves.length) return h("p", {}, "Nobody moves: every score, rank and verdict stays as it is.");
  return paged("moves", moves, 10, (shown) => table("Who moves", [contest.noun, "#Before", "#After", "#Change"], shown.map(row)));
}

/**
 * A form that first asks who would move. What is then published is the request that was previewed.
 * @param {Contest} contest @param {string} key @param {Request} aim @param {Child[]} fields
 */
function previewed(contest, key, aim, ...fields) {
  const path = contestPath(contest, "overrides");
  const withdraws = aim.action === "withdraw";
  const forget = () => {
    formState.delete(`said ${key}`);
    hold(`asked ${key}`, undefined);
  };
  const publish = (/** @type {Request} */ request, /** @type {HTMLFormElement} */ form) => act("overrides", async () => {
    /** @type {API.OverrideOutcome} */
    const made = await send("POST", path, request);
    form.closest("section")?.querySelector("summary")?.focus();
    form.reset();
    forget();
    formState.delete("override action");
    formState.delete("override test");
    pageState.set(`open ${key}`, false);
    return [done(`Override ${made.id} ${withdraws ? "is withdrawn" : made.effect}.`, made), made.graded && movesTable(contest, made.moves ?? [])];
  });
  const onsubmit = submitted((values, form) => act(key, async () => {
    const request = { ...aim, ...values };
    formState.delete("said overrides");
    formState.set(`asked ${key}`, request);
    /** @type {API.OverrideOutcome} */
    const preview = await send("POST", path, { ...request, dry_run: true });
    if (formState.get(`asked ${key}`) !== request) return null;
    return [
      notice("cold", h("b", {}, "Nothing is published yet. "), `This ${withdraws ? "withdraws the override that " : ""}${preview.effect}. On the board that is shown:`),
      movesTable(contest, preview.moves ?? []),
      preview.open_jobs && notice("wait", `${count(preview.open_jobs, "job")} would still have to run, and may move more.`),
      h("div.actions", {}, h("button.primary", { type: "button", onclick: () => publish(request, form) }, withdraws ? "Withdraw the override" : "Publish the override")),
    ];
  }));
  return h("form", { onsubmit, oninput: forget },
    fields,
    field("Reason, which the entrant can read", "reason", { required: true, maxlength: 1000, autocomplete: "off" }),
    field("Your name, beside your token or account", "by", { maxlength: 60 }),
    h("div.actions", {}, h("button", {}, "Preview who moves")),
    outcome(key));
}

/** @param {string} name */
const follows = (name) => ({ onchange: (/** @type {{target: HTMLSelectElement}} */ event) => hold(`override ${name}`, event.target.value) });

const pointsField = () => field("Points, which may be negative", "value", { type: "number", step: "any", required: true });

/** @param {API.Submission} submission @param {API.Settable} settable @returns {Child} */
function verdictFields({ kind, tests = [] }, settable) {
  const test = formState.get("override test");
  const verdicts = (test ? settable.test : (settable.kinds?.[kind] ?? settable.submission)) ?? [];
  /** @type {[string, string][]} */
  const parts = [["", "The whole submission"], ...tests.map(({ name }) => /** @type {[string, string]} */ ([name, `Test ${name}`]))];
  return [
    settable.test && tests.length > 0 && choice("Of", "test", parts, { required: false, ...follows("test") }),
    choice("Verdict", "value", [["", "Choose…"], ...verdicts.map((name) => /** @type {[string, string]} */ ([name, words(name)]))]),
    settable.pair && kind === "patch" && field("Only against the PoV with this id (optional)", "pov"),
  ];
}

/** @param {Contest} contest @param {API.Submission} submission @param {API.Settable} settable */
function submissionForm(contest, submission, settable) {
  const { entrant, task } = contest.params;
  /** @type {[string, string][]} */
  const actions = [["verdict", "Set its verdict"], ["ignore", "Ignore it"], ["points", "Add points"]];
  const offered = actions.filter(([action]) => action !== "verdict" || settable.submission);
  const action = formState.get("override action") ?? offered[0][0];
  return previewed(contest, "override", { entrant, task, submission: submission.id, split: contest.board.split },
    h("label", {}, "Decision", h("select", { name: "action", ...follows("action") }, offered.map(([value, text]) => h("option", { value, selected: value === action }, text)))),
    action === "verdict" && verdictFields(submission, settable),
    action === "points" && pointsField());
}

/** @param {Contest} contest */
function generalForm(contest) {
  const action = formState.get("override action") ?? "points";
  /** @type {[string, string][]} */
  const splits = (contest.board.splits ?? []).map((split) => [split, split]);
  return previewed(contest, "override", {},
    h("label", {}, "Decision", h("select", { name: "action", ...follows("action") },
      h("option", { value: "points" }, "Add points"),
      h("option", { value: "ignore", selected: action === "ignore" }, "Ignore"))),
    field(`${contest.noun}${action === "points" ? "" : " (empty for all)"}`, "entrant", { required: action === "points" }),
    field("Task (empty for all)", "task"),
    splits.length > 1 && choice("Split", "split", [["", "All"], ...splits], { required: false }),
    action === "points" && pointsField());
}

/** @param {Contest} contest @param {API.Override} override */
function entry(contest, { id, entrant, task, submission, split, test, effect, reason, by, time: at, withdrawn }) {
  const aim = [entrant && contest.name(entrant), task, test && `test ${test}`, split].filter(Boolean).join(" · ");
  return h("li", { key: id },
    h("p", {}, tag(withdrawn ? "plain" : "cold", withdrawn ? "withdrawn" : "in force"), " ",
      submission ? h("a", { href: link("submission", { entrant, task, id: submission, split }) }, aim) : aim, ": ", h("b", {}, effect)),
    h("p", {}, reason),
    h("p.note", {}, `${id}, by ${by}, ${time(at)}`),
    withdrawn
      ? h("p.note", {}, `Withdrawn by ${withdrawn.by}, ${time(withdrawn.time)}: ${withdrawn.reason}`)
      : fold(`withdraw ${id}`, "Withdraw", () => previewed(contest, `withdraw ${id}`, { action: "withdraw", id, split: split ?? contest.board.split })));
}

/** @param {Contest} contest @param {Child} form @param {(override: API.Override) => boolean} concerns */
function overridesCard(contest, form, concerns) {
  return card("Overrides", "They hold in every run, and can be withdrawn", form, outcome("overrides"),
    when(load(contestPath(contest, "overrides"), sinceActing(contest)), (/** @type {API.Override[]} */ all) =>
      paged("overrides", all.filter(concerns).reverse(), 20, (shown) => h("ul.record", {}, shown.map((override) => entry(contest, override))))));
}

/** The part of a submission's page. @param {API.Submission} submission @param {string} entrant @param {Contest} contest */
export function overrideSection(submission, entrant, contest) {
  if (!contest.organiser) return null;
  const { task } = contest.params;
  const form = submission.id && fold("override", "Override this submission", () => when(loadSettings(contest), ({ verdicts }) => submissionForm(contest, submission, verdicts)));
  const split = contest.board.split;
  return overridesCard(contest, form, (o) =>
    (o.entrant ?? entrant) === entrant && (o.task ?? task) === task && (o.submission ?? submission.id) === submission.id && (o.split ?? split) === split);
}

/** All of a contest's. @param {Contest} contest */
export const allOverrides = (contest) =>
  overridesCard(contest, fold("override", `Override a task or one ${contest.noun.toLowerCase()}`, () => generalForm(contest)), () => true);
