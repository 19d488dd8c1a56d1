// Making and revoking tokens.
import { act, formState, hold, outcome, save, send, sinceActing, submitted } from "../act.js";
import { load, setToken } from "../api.js";
import { h } from "../dom.js";
import { choice, field } from "../fields.js";
import { count, time } from "../format.js";
import { card, notice, paged, searched, tag, when } from "../parts.js";
import { recordCard } from "./record.js";
/** @import {Child} from "../dom.js" */

/** Quotes a cell, and keeps a spreadsheet from taking it for a formula. */
const cell = (text = "") => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

/** @param {API.Token[]} tokens */
const sheet = (tokens) =>
  new Blob(["id,role,entrant,contest,token\n", ...tokens.map(({ id, role, entrant, contest, token }) => `${[id, role, entrant, contest, token].map((text) => cell(text)).join(",")}\n`)], { type: "text/csv" });

/** @param {API.Token} token */
const holder = ({ role, entrant, contest }) => (entrant ? `${entrant}, entrant in ${contest ?? "all contests"}` : role);

/** The tokens that were made since this page was opened. @param {API.Token[]} made */
function secrets(made) {
  const others = made.filter(({ yours }) => !yours); // the sheet is for handing out
  return card("New tokens", null,
    notice("wait", h("b", {}, "Copy them now. "), "They are shown this once, until you leave the page."),
    h("ul.record", {}, made.map((token) =>
      h("li", { key: token.id },
        h("label", {}, holder(token), h("input.secret", { readonly: true, value: token.token, onfocus: (/** @type {{target: HTMLInputElement}} */ event) => event.target.select() })),
        token.yours && h("p.note", {}, "This one is yours. The server now needs a token, so this browser is signed in with it.")))),
    others.length > 1 && h("div.actions", {}, h("button", { onclick: () => save("tokens.csv", sheet(others)) }, `Save ${count(others.length, "token")} as CSV`)));
}

/** @param {API.Me} me */
function form(me) {
  const role = formState.get("role") ?? "entrant";
  const onsubmit = submitted(({ roster, ...values }, element) => act("make", async () => {
    /** @type {API.Token[]} */
    const made = await send("POST", "v1/tokens", { ...values, roster: roster?.split("\n").map((name) => name.trim()).filter(Boolean) });
    const own = made.find(({ yours }) => yours);
    if (own?.token) setToken(own.token);
    element.reset();
    formState.delete("role");
    hold("made", [...made, ...(formState.get("made") ?? [])]);
    return notice("good", `Made ${count(made.length, "token")}.`);
  }));
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => hold("role", event.target.value);
  return card("Make tokens", null, h("form", { onsubmit },
    me.open && notice("plain", "There are no tokens yet. Once there is one, organisers need one too, so you get an organiser's token with it."),
    choice("Role", "role", [["entrant", "Entrant"], ["organiser", "Organiser"], ["worker", "Worker"]], { onchange }),
    field(role === "organiser" ? "Their name, for the record" : "Note (optional)", "note", { maxlength: 60, autocomplete: "off" }),
    role === "entrant" && [
      h("label", { key: "roster" }, "Entrants, one on each line", h("textarea", { name: "roster", required: true, rows: 2 })),
      field("Contest (empty for all)", "contest"),
    ],
    h("div.actions", {}, h("button.primary", {}, "Make")),
    outcome("make")));
}

/** @param {API.Token} token */
function entry(token) {
  const { id, note, created, revoked, yours } = token;
  const onclick = () => confirm(`Revoke the token ${id} (${holder(token)}) for good?${yours ? " It is yours, so you will be signed out." : ""}`) &&
    act("revoke", async () => {
      await send("DELETE", `v1/tokens/${id}`);
      if (yours) setToken("");
      return notice("good", `The token ${id} is revoked.`);
    });
  return h("li.setting", { key: id },
    h("div", {}, h("p", {}, h("b", {}, holder(token)), " ", yours && tag("cold", "yours")), h("p.note", {}, [id, note, time(created)].filter(Boolean).join(" · "))),
    revoked ? tag("plain", "revoked") : h("button", { onclick, "aria-label": `Revoke ${id}` }, "Revoke"));
}

/** @param {API.Token[]} tokens */
function list(tokens) {
  const [box, found] = searched("Find a token", tokens.toReversed(), (token) => `${token.id} ${holder(token)} ${token.note ?? ""}`);
  return card("All tokens", box, outcome("revoke"),
    tokens.length ? paged("tokens", found, 20, (shown) => h("ul.record", {}, shown.map(entry))) : h("p.note", {}, "None yet."));
}

/** @param {API.Me} me @returns {Child} */
export function tokensPage(me) {
  const made = formState.get("made");
  return [
    h("div.masthead", {}, h("h1", {}, "Tokens")),
    me.role === "organiser" && form(me),
    made && secrets(made),
    when(load("v1/tokens", sinceActing()), (tokens) => [list(tokens), recordCard("", sinceActing())]),
  ];
}
