// The form for handing in a file.
import { Problem, request } from "../api.js";
import { h } from "../dom.js";
import { choice, field } from "../fields.js";
import { card, empty, notice, pageState, remember } from "../parts.js";
import { contestLink, link } from "../route.js";
import { openSignIn } from "../signin.js";
/** @import {Contest} from "../contest.js" */

/** @param {Contest} contest @param {HTMLFormElement} form */
async function send({ board }, form) {
  // The file goes last, so that the server knows what it is for before it arrives.
  const body = new FormData();
  if (board.split) body.append("split", board.split);
  for (const [name, value] of new FormData(form)) if (value !== "") body.append(name, value);
  remember("sending", true);
  try {
    /** @type {API.Receipt} */
    const receipt = await (await request(`v1/contests/${encodeURIComponent(board.contest)}/submissions`, { method: "POST", body })).json();
    const href = contestLink(board.contest, "entrant", { entrant: receipt.entrant, task: receipt.task, split: receipt.split });
    remember("outcome", notice("good", `Received as submission ${receipt.submission}. `, h("a", { href }, "Follow its result")));
  } catch (error) {
    const { status, message } = Problem.from(error);
    remember("outcome", notice("bad", message, status === 0 && [" Look at ", h("a", { href: link("") }, "the results"), " before you send it again."]));
  }
  remember("sending", false);
}

/** @param {Contest} contest */
export function handInPage(contest) {
  const { board, own, organiser } = contest;
  if (!own && !organiser) return empty("Sign in to hand in", "You need an entrant's token for this contest.", h("button.primary", { onclick: openSignIn }, "Sign in"));
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    if (!pageState.get("sending")) send(contest, event.target);
  };
  return card("Hand in", [own && `As ${contest.name(own)}. `, board.split && `For the ${board.split} split.`], contest.overview(({ tasks }) =>
    h("form", { onsubmit },
      !own && field(contest.noun, "entrant", { required: true }),
      tasks?.length ? choice("Task", "task", tasks.map(({ task, title }) => [task, title && title !== task ? `${title} (${task})` : task])) : field("Task", "task"),
      contest.track.fields(),
      field("File", "file", { type: "file", required: true }),
      h("div.actions", {}, h("button.primary", {}, pageState.get("sending") ? "Sending…" : "Hand in")),
      h("div", { role: "status" }, !pageState.get("sending") && pageState.get("outcome")))));
}
