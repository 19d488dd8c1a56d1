// The terminal's page, at terminal.html?contest=&task=&entrant=&submission=. It is a
// document of its own, so that its shells last while the dashboard is browsed.
import { load, onNewViewer, polled, request, token } from "../../../api.js";
import { h, mount, redraw } from "../../../dom.js";
import { empty, tag } from "../../../parts.js";
import { contestLink } from "../../../route.js";
import { Pane } from "./pane.js";

const mostPanes = 4;
const { contest = "", task = "", entrant = "", submission = "", kind } = Object.fromEntries(new URLSearchParams(location.search));

/** The session's name outlives a reload, which so finds its files again. */
const sessionKey = `scoreline.terminal ${location.search}`;
const session = sessionStorage.getItem(sessionKey) ?? crypto.getRandomValues(new BigUint64Array(2)).join("-");
sessionStorage.setItem(sessionKey, session);

/** @type {Pane[]} */
let panes = [];
/** Whether the sandbox is known to be gone. */
let ended = false;

async function mint() {
  const query = new URLSearchParams({ task, entrant, submission, session });
  const response = await request(`v1/contests/${encodeURIComponent(contest)}/terminals?${query}`, { method: "POST" });
  return (await response.json()).token;
}

function addPane() {
  if (panes.length >= mostPanes) return;
  let number = 1;
  while (panes.some((pane) => pane.number === number)) number++;
  panes.push(new Pane(number, mint));
  ended = false;
}

/** @param {Pane[]} going */
function remove(going) {
  for (const pane of going) pane.dispose();
  panes = panes.filter((pane) => !going.includes(pane));
}

async function end(bearer = token()) {
  remove(panes);
  // If this fails, the server ends it a little later, for having no pane.
  ended = await request(`v1/terminals/${session}`, { method: "DELETE" }, bearer).then(() => true, () => false);
  redraw();
}

/** Leaves nothing of the submission on the screen or in the address. @param {string} bearer */
async function leave(bearer) {
  document.body.replaceChildren();
  sessionStorage.removeItem(sessionKey);
  await end(bearer);
  location.replace("./");
}

const states = { connecting: tag("wait", "connecting"), open: tag("good", "running"), closed: tag("plain", "ended") };

/** @param {Pane} pane */
const paneView = (pane) =>
  h("section.pane", { key: pane.number, class: pane.state, "aria-label": `Pane ${pane.number}` },
    h("header", {}, h("h2", {}, `Pane ${pane.number}`), states[pane.state],
      h("button", { onclick: () => remove([pane]), "aria-label": `Close pane ${pane.number}`, title: "Close" }, "×")),
    h("div.screen", { holds: pane.element }),
    pane.state === "closed" && h("footer", { role: "status" }, h("span", {}, pane.reason), h("button", { onclick: () => pane.connect() }, "New shell")));

const nothingOpen = () =>
  ended
    ? empty("The terminal has ended", "Its processes and its copy of the files are gone. A new pane starts from a fresh copy.")
    : empty("No pane is open", "Add one soon to keep this copy of the files.");

const page = () => [
  h("header.top", {},
    h("a.brand", { href: "./" }, h("img", { src: "assets/icon.svg", alt: "Scoreline" })),
    h("div.subject", {},
      h("h1", {}, h("bdi", {}, entrant)),
      h("a", { href: `./${contestLink(contest, "submission", { entrant, task, kind, id: submission })}` }, h("bdi", {}, task), ` · submission ${submission}`)),
    h("nav", { "aria-label": "Terminal" },
      h("button.primary", { onclick: addPane, disabled: panes.length >= mostPanes }, "Add a pane"),
      h("button", { onclick: () => end(), disabled: ended }, "End"))),
  h("main", { class: panes.length > 0 && "panes" }, panes.length ? panes.map(paneView) : nothingOpen()),
  h("p.note.hint", {}, "The panes share one sandbox, with no outside network. The files are a copy, so no grade changes."),
];

document.title = [entrant, "Terminal", "Scoreline"].join(" · ");
onNewViewer(leave);
addPane();
mount(/** @type {HTMLElement} */ (document.getElementById("app")), () => {
  // A token that is refused is signed out, so it is enough to ask: now and then, and when a pane closes.
  load("v1/me", `${polled()} ${panes.map(({ state }) => state)}`);
  return page();
});
