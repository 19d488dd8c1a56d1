// The form for handing in a file.
import { load, polled, Problem, request } from "../api.js";
import { h } from "../dom.js";
import { choice, field } from "../fields.js";
import { card, empty, notice, pageState, remember, when } from "../parts.js";
import { endpoint, link } from "../route.js";
import { openSignIn } from "../signin.js";
import { receiptView } from "./receipt.js";
import { termsView } from "./terms.js";
/** @import {Contest} from "../contest.js" */

/** Time alone changes the terms, so they are asked for again after this many polls. */
const pollsPerEnquiry = 5;

/** A browser will not read a file that has changed since it was chosen. @param {File} file */
async function unreadable(file) {
  const reader = file.stream().getReader();
  try {
    await reader.read();
    await reader.cancel();
    return false;
  } catch {
    return true;
  }
}

/** @param {Contest} contest @param {HTMLFormElement} form @param {string} taskName */
async function send({ board }, form, taskName) {
  const chooser = /** @type {HTMLInputElement} */ (form.elements.namedItem("file"));
  const [file] = chooser.files ?? [];
  // The file goes last, so that the server knows what it is for before it arrives.
  const body = new FormData();
  if (board.split) body.append("split", board.split);
  for (const [name, value] of new FormData(form)) if (value !== "") body.append(name, value);
  pageState.delete("sent");
  pageState.delete("failure");
  remember("sending", true);
  try {
    const response = await request(`v1/contests/${encodeURIComponent(board.contest)}/submissions`, { method: "POST", body });
    const repeat = response.headers.has("Idempotent-Replayed");
    remember("sent", { receipt: await response.json(), repeat, taskName, file: file.name, version: board.version });
    chooser.value = "";
  } catch (error) {
    const { status, message, refused } = Problem.from(error);
    if (status === 0 && (await unreadable(file))) {
      chooser.value = "";
      remember("failure", notice("bad", h("b", {}, "Not sent. "), `${file.name} was changed, moved or removed after you chose it. Choose it again.`));
    } else {
      const doubt = status === 0 && [" Look at ", h("a", { href: link("") }, "the results"), " before you send it again."];
      remember("failure", notice("bad", refused && h("b", {}, `Not taken for ${taskName}: `), message, doubt));
    }
  }
  remember("sending", false);
}

/** @param {Contest} contest @param {string | undefined} entrant */
function enquire({ board }, entrant) {
  // Once something is sent, its verdict changes the quota and what counts.
  const version = [Math.floor(Number(polled()) / pollsPerEnquiry), pageState.has("sent") && board.version];
  return load(endpoint("terms", { entrant, run: "" }), version.join());
}

/** @param {Contest} contest @param {API.Terms[]} tasks */
function formView(contest, tasks) {
  const several = tasks.length > 1;
  const chosen = several ? tasks.find(({ task }) => task === pageState.get("task")) : tasks[0];
  const entrant = contest.own ?? pageState.get("entrant");
  const nameOf = (/** @type {API.Terms} */ { task, title }) => {
    const { name, detail } = contest.taskTitle(task, title);
    return detail ? `${name} (${detail})` : name;
  };
  /** @type {[string, string][]} */
  const options = tasks.map((terms) => [terms.task, nameOf(terms)]);
  const keep = (/** @type {{target: HTMLInputElement}} */ { target }) => remember(target.name, target.value);
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    if (chosen && !pageState.get("sending")) send(contest, event.target, nameOf(chosen));
  };
  const ownTerms = (/** @type {API.Terms[]} */ all) => all.filter(({ task }) => task === chosen?.task).map((terms) => termsView(contest, terms, entrant));
  return h("form", { onsubmit },
    !contest.own && field(contest.noun, "entrant", { required: true, onchange: keep }),
    // The key drops the lone task's selection when a second one opens.
    choice("Task", "task", several ? [["", "Choose a task"], ...options] : options, { key: String(several), onchange: keep }),
    h("div", { key: "terms", "aria-live": "polite", hidden: !chosen }, chosen && when(enquire(contest, entrant), ownTerms)),
    contest.track.fields(),
    field("File", "file", { type: "file", required: true }),
    h("div.actions", { key: "actions" }, h("button.primary", {}, pageState.get("sending") ? "Sending…" : ["Hand in", several && chosen && ` to ${nameOf(chosen)}`])),
    h("div.receipt", { key: "receipt", role: "status" }, pageState.get("failure"), pageState.has("sent") && receiptView(contest, pageState.get("sent"))));
}

/** @param {Contest} contest */
export function handInPage(contest) {
  const { board, own, organiser } = contest;
  if (!own && !organiser) return empty("Sign in to hand in", "You need an entrant's token for this contest.", h("button.primary", { onclick: openSignIn }, "Sign in"));
  return card("Hand in", [own && `As ${contest.name(own)}. `, board.split && `For the ${board.split} split.`],
    when(enquire(contest, own), (tasks) => (tasks.length ? formView(contest, tasks) : empty("No task takes submissions yet"))));
}
