// What an organiser's forms share: sending a change, saying how it went, and saving a file.
import { onNewViewer, Problem, request } from "./api.js";
import { h, redraw } from "./dom.js";
import { notice } from "./parts.js";
/** @import {Child} from "./dom.js" */
/** @import {Contest} from "./contest.js" */

/** What the forms on show hold. It ends with the visit, so that Back brings neither a secret nor a stale preview. @type {Map<string, any>} */
export const formState = new Map();
addEventListener("hashchange", () => formState.clear());
onNewViewer(() => formState.clear());

/** @param {string} key @param {unknown} value */
export function hold(key, value) {
  formState.set(key, value);
  redraw();
}

let actions = 0;

/** A version for what an action may have changed. @param {Contest} [contest] */
export const sinceActing = (contest) => `${actions} ${contest?.board.version}`;

/** The API's path for something about a whole contest, whichever board is shown. @param {Contest} contest @param {string} name */
export const contestPath = ({ board }, name) => `v1/contests/${encodeURIComponent(board.contest)}/${name}`;

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export const send = async (method, path, body) => (await request(path, { method, body: JSON.stringify(body) })).json();

/** Does one thing at a time under a key, and keeps what it says for `outcome`. @param {string} key @param {() => Promise<Child>} work */
export async function act(key, work) {
  if (formState.get(`busy ${key}`)) return;
  const page = location.hash;
  hold(`busy ${key}`, true);
  const said = await work().catch((error) => {
    const { status, message } = Problem.from(error);
    return notice("bad", message, status === 0 && " Look at the record before you try again.");
  });
  actions++;
  if (page !== location.hash) return;
  formState.delete(`busy ${key}`);
  hold(`said ${key}`, said);
}

/** @param {string} key */
export const outcome = (key) =>
  h("div.outcome", { key: `outcome ${key}`, role: "status" }, formState.get(`busy ${key}`) ? notice("plain", "Working…") : formState.get(`said ${key}`));

/** @param {string} text @param {API.Outcome} answer @returns {Child} */
export const done = (text, { graded, warnings = [] }) => [
  notice("good", text, !graded && " It is stored, and the boards follow once it is graded."),
  warnings.map((warning) => notice("wait", warning)),
];

/** Makes a form's handler, which is given the fields that are filled in. @param {(values: Record<string, string>, form: HTMLFormElement) => void} use */
export const submitted = (use) => (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
  event.preventDefault();
  const fields = [...new FormData(event.target, event.submitter)].map(([name, value]) => [name, String(value).trim()]);
  use(Object.fromEntries(fields.filter(([, value]) => value)), event.target);
};

/** @param {string} filename @param {Blob} content */
export function save(filename, content) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A plain link could not send the token. @param {string} label @param {string} path @param {string} filename */
export function downloadButton(label, path, filename) {
  const onclick = () => act("download", async () => {
    save(filename, await (await request(path)).blob());
    return notice("good", `Downloaded ${filename}.`);
  });
  return h("button", { onclick }, label);
}
