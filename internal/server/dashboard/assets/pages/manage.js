// Running a contest: who sees what, its rules and runs, its overrides, and what can be taken away.
import { act, contestPath, done, downloadButton, outcome, send, sinceActing, submitted } from "../act.js";
import { h } from "../dom.js";
import { choice, field } from "../fields.js";
import { count, time } from "../format.js";
import { card, empty, fold, notice, tag, when } from "../parts.js";
import { link } from "../route.js";
import { allOverrides, loadSettings } from "./override.js";
import { recordCard } from "./record.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @param {Contest} contest @param {string} key @param {Record<string, string>} values @param {string} text */
const set = (contest, key, values, text) => act(key, async () => done(text, await send("PATCH", contestPath(contest, "settings"), values)));

/** @param {Child} state @param {Child[]} controls */
const line = (state, ...controls) => h("li.setting", {}, h("p", {}, state), h("div.actions", {}, controls));

/** @param {Contest} contest @param {API.Settings} settings */
function audience(contest, { visibility, freeze_at: freeze, rules }) {
  /** What has been shown cannot be taken back, so those changes ask first. @param {string} label @param {Record<string, string>} values @param {string} text @param {string} [question] */
  const button = (label, values, text, question) =>
    h("button", { onclick: () => (!question || confirm(question)) && set(contest, "audience", values, text) }, label);
  const reveal = rules?.find(({ name }) => name === "reveal");
  const onsubmit = submitted((values) => set(contest, "audience", values, "The freeze is set."));
  return card("Who sees what", null,
    h("ul.record", {},
      visibility === "public"
        ? line("The board is public.", button("Make it private", { visibility: "private" }, "The contest is private."))
        : line("The contest is private.", button("Make it public", { visibility: "public" }, "The board is public.", "Show the board, with its names and scores, to everyone?")),
      freeze
        ? line(`The public board ${freeze > Date.now() ? "freezes" : "froze"} at ${time(freeze)}.`, button("Lift the freeze", { freeze: "off" }, "The freeze is lifted.", "Show the live board to the public?"))
        : line("The public board is live.", button("Freeze now", { freeze: "now" }, "The board is frozen.")),
      reveal && (reveal.value === "true"
        ? line("The test scores are revealed.", button("Withhold them", { reveal: "false" }, "The scores are withheld."))
        : line("The test scores are withheld.", button("Reveal them", { reveal: "true" }, "The scores are revealed.", "Show the test scores to entrants and the public?")))),
    fold("freeze", "Freeze at a given time", () =>
      h("form", { onsubmit }, field("Time, in UTC", "freeze", { type: "datetime-local", required: true }), h("div.actions", {}, h("button", {}, "Set the freeze")))),
    outcome("audience"));
}

/** A field is made anew when its rule changes. @param {API.Rule} rule */
function ruleField({ name, value, values, list, count: counts, meaning }) {
  const control = list || counts
    ? h("input", { name: `rule ${name}`, value, required: true })
    : h("select", { name: `rule ${name}` }, values.map((option) => h("option", { value: option, selected: option === value }, option)));
  const choices = list ? ` Any of ${values.join(", ")}, or NONE.` : counts && ` Either ${values.join(", ")} or a whole number.`;
  return h("label", { key: `${name} ${value}` }, name, control, h("small.note", {}, meaning, choices));
}

/** Only the rules that differ are sent, so that another organiser's change stays. @param {API.Rule[]} rules @param {Record<string, string>} values */
const changedRules = (rules, values) =>
  Object.fromEntries(rules.map(({ name }) => [name, values[`rule ${name}`]]).filter(([, value], i) => value && value !== rules[i].value));

/** @param {Contest} contest @param {API.Rule[]} rules */
function rulesCard(contest, rules) {
  const onsubmit = submitted((values) => {
    const changed = changedRules(rules, values);
    if (Object.keys(changed).length) set(contest, "rules", changed, "The rules are changed.");
    else act("rules", async () => notice("plain", "No rule differs."));
  });
  return rules.length > 0 && card("Rules", "A change regrades the contest. To try one first, make a run", fold("rules", "Change the rules", () =>
    h("form", { onsubmit }, rules.map(ruleField), h("div.actions", {}, h("button.primary", {}, "Save the rules")), outcome("rules"))));
}

/** @param {Contest} contest @param {API.Rule[]} rules */
function backfillForm(contest, rules) {
  const onsubmit = submitted((values) => {
    const { run, until, rescore, task, entrant } = values;
    const dry = !values.make;
    if (!dry && contest.board.runs?.includes(run) && !confirm(`Replace the run ${run}?`)) return;
    act("backfill", async () => {
      /** @type {API.Outcome & {jobs?: API.Jobs}} */
      const answer = await send("POST", contestPath(contest, "runs"), { run, until, rescore, task, entrant, rules: changedRules(rules, values), dry_run: dry });
      if (dry) return notice("cold", `Nothing is published yet. This run would first ask for ${count(answer.jobs?.open ?? 0, "job")}, and reuse ${count(answer.jobs?.done ?? 0, "verdict")}.`);
      return done(`The run ${run} is made. The board shows it only once you promote it.`, answer);
    });
  });
  return h("form", { onsubmit },
    field("Name", "run", { required: true, autocomplete: "off" }),
    field("Leave out what came after, in UTC", "until", { type: "datetime-local" }),
    choice("Evaluate again", "rescore", [["", "Nothing"], ["errored", "Errored jobs"], ["failed", "Failed jobs"], ["passed", "Passed jobs"], ["all", "All jobs"]], { required: false }),
    field("Evaluate again only this task", "task"),
    field(`Evaluate again only this ${contest.noun.toLowerCase()}`, "entrant"),
    rules.map(ruleField),
    h("div.actions", {}, h("button", {}, "Count the jobs"), h("button.primary", { name: "make", value: "true" }, "Make the run")),
    outcome("backfill"));
}

/** @param {Contest} contest @param {API.Settings} settings @param {API.Rule[]} rules */
function runsCard(contest, { shown, promoted }, rules) {
  const promote = (/** @type {{run: string, undo?: boolean}} */ body, /** @type {string} */ text) => () =>
    act("promote", async () => done(text, await send("POST", contestPath(contest, "promote"), body)));
  const controls = (/** @type {string} */ run) => run === shown
    ? Boolean(promoted?.length) && h("button", { onclick: promote({ run, undo: true }, "The promotion is undone.") }, "Undo the promotion")
    : [
      h("a", { href: link("diff", { run, base: shown }) }, `Compare with ${shown}`),
      h("button", { onclick: promote({ run }, `The board shows the run ${run}.`), "aria-label": `Promote ${run}` }, "Promote"),
    ];
  const runs = (contest.board.runs ?? [shown]).filter((run) => run !== "frozen");
  return card("Runs", "Each is one scoring of the contest",
    h("ul.record", {}, runs.map((run) => line([h("b", {}, run), " ", run === shown && tag("good", "shown")], controls(run)))),
    outcome("promote"),
    fold("backfill", "Backfill a new run", () => backfillForm(contest, rules)));
}

/** @param {Contest} contest */
const downloads = (contest) =>
  card("Downloads", "The archive has every event, result and file, hidden ones too",
    h("div.actions", {}, contest.track.downloads(contest), downloadButton("Download the archive", contestPath(contest, "archive"), `${contest.board.contest}.zip`)),
    outcome("download"));

/** @param {Contest} contest */
export function managePage(contest) {
  if (!contest.organiser) return empty("This page is for organisers", "Sign in with an organiser's token.");
  return when(loadSettings(contest), (settings) => {
    const rules = (settings.rules ?? []).filter(({ shared }) => !shared);
    return [
      h("div.beside", {}, audience(contest, settings), downloads(contest)),
      runsCard(contest, settings, rules),
      rulesCard(contest, rules),
      allOverrides(contest),
      recordCard(contest.board.contest, sinceActing(contest)),
    ];
  });
}
