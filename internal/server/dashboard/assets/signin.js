// The sign-in dialog. A token is kept only once the server has accepted it.
import { Problem, request, setToken } from "./api.js";
import { h, redraw } from "./dom.js";

let refusal = "";

const dialog = () => /** @type {HTMLDialogElement} */ (document.getElementById("sign-in"));

export function openSignIn() {
  refusal = "";
  dialog().showModal();
  redraw();
}

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
async function signIn(event) {
  event.preventDefault();
  const token = String(new FormData(event.target).get("token")).trim();
  try {
    /** @type {API.Me} */
    const me = await (await request("v1/me", {}, token)).json();
    if (me.role === "public") throw new Problem(401, "The server does not know this token.");
    setToken(token);
    event.target.reset();
    dialog().close();
  } catch (error) {
    refusal = Problem.from(error).message;
    redraw();
  }
}

export const signInDialog = () =>
  h("dialog", { id: "sign-in", "aria-labelledby": "sign-in-title" },
    h("form", { onsubmit: signIn },
      h("h2", { id: "sign-in-title" }, "Sign in"),
      h("p.note", {}, "Paste the token that your organiser gave you. It stays in this browser until you sign out."),
      h("label", {}, "Token", h("input", { name: "token", type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" })),
      refusal && h("p.notice.bad", { role: "alert" }, refusal),
      h("div.actions", {}, h("button.primary", {}, "Sign in"), h("button", { type: "button", onclick: () => dialog().close() }, "Cancel"))));
