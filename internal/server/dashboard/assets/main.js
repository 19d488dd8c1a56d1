// The table of pages, and the bar above them all.
import { load, onNewViewer, setToken, sweep, token } from "./api.js";
import { Contest, masthead } from "./contest.js";
import { h, mount, redraw } from "./dom.js";
import { boardPage } from "./pages/board.js";
import { bugsPage } from "./pages/bugs.js";
import { contestsPage } from "./pages/contests.js";
import { curvesPage } from "./pages/curves.js";
import { diffPage } from "./pages/diff.js";
import { entrantPage } from "./pages/entrant.js";
import { gridPage } from "./pages/grid.js";
import { handInPage } from "./pages/handin.js";
import { pairPage, similarPage } from "./pages/similar.js";
import { statusPage } from "./pages/status.js";
import { submissionPage } from "./pages/submission.js";
import { testsPage } from "./pages/tests.js";
import { verdictsPage } from "./pages/verdicts.js";
import { empty, pageState, when } from "./parts.js";
import { endpoint, link, route } from "./route.js";
import { openSignIn, signInDialog } from "./signin.js";
import { follow, unfollow } from "./stream.js";
/** @import {Child} from "./dom.js" */

/** @type {Map<string, (me: API.Me) => Child>} */
const sitePages = new Map([["", contestsPage], ["status", statusPage]]);

/**
 * The pages at #/c/CONTEST/PATH. One with a `tab` is listed, if it is for this
 * `track` and `offered` to this viewer. The server decides who may see what.
 * @type {{path: string, view: (contest: Contest) => Child, tab?: string, track?: string, offered?: (contest: Contest) => unknown}[]}
 */
const contestPages = [
  { path: "", view: boardPage, tab: "Leaderboard", offered: (c) => !c.alone },
  { path: "tasks", view: gridPage, tab: "Tasks", offered: (c) => !c.alone },
  { path: "bugs", view: bugsPage, tab: "Bugs", track: "aixcc" },
  { path: "verdicts", view: verdictsPage, tab: "Verdicts", track: "repair" },
  { path: "tests", view: testsPage, tab: "Tests", track: "lab", offered: (c) => !c.alone },
  { path: "diff", view: diffPage, tab: "Compare runs", offered: (c) => c.organiser && (c.board.runs ?? []).length > 1 },
  { path: "similar", view: similarPage, tab: "Similar pairs", track: "lab", offered: (c) => c.organiser },
  { path: "curves", view: curvesPage, tab: "Metrics", track: "predictions" },
  { path: "mine", view: entrantPage, tab: "My results", offered: (c) => c.own },
  { path: "hand-in", view: handInPage, tab: "Hand in", offered: (c) => c.own || c.organiser },
  { path: "entrant", view: entrantPage },
  { path: "submission", view: submissionPage },
  { path: "pair", view: pairPage },
];

const lost = () => empty("There is no such page", "The link may have been cut short.", h("a", { href: "#/" }, "All contests"));

/** @param {API.Me} me @returns {Child} */
function content(me) {
  const { contest: name, page, params } = route();
  if (!name) return h("div.page", { key: page }, (sitePages.get(page) ?? lost)(me));
  const feed = follow(endpoint("events"));
  return when({ data: feed.board, problem: feed.problem }, (board) => {
    const contest = new Contest(board, me, params, feed.moves);
    const shown = page || (contest.alone ? "mine" : "");
    const tabs = contestPages
      .filter(({ tab, track = board.track, offered }) => tab && track === board.track && (!offered || offered(contest)))
      .map(({ path, tab }) => h("a", { key: path, href: link(path), "aria-current": path === shown && "page" }, tab));
    const view = contestPages.find(({ path }) => path === shown)?.view ?? lost;
    return [masthead(contest, feed.live, tabs), h("div.page", { key: location.hash }, view(contest))];
  });
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("scoreline.theme", (dataset.theme = dark ? "light" : "dark"));
}

const focusMain = () => document.querySelector("main")?.focus({ preventScroll: true });

/** @param {API.Me | undefined} me */
const topBar = (me) =>
  h("header.top", {},
    h("button.skip", { onclick: focusMain }, "Skip to the content"),
    h("a.brand", { href: "#/" }, h("img", { src: "assets/icon.svg", alt: "" }), "Scoreline"),
    h("nav", { "aria-label": "Site" },
      h("a.roomy", { href: "#/" }, "Contests"),
      me?.role === "organiser" && h("a", { href: "#/status" }, "Pipeline"),
      token() && me && h("span.roomy", {}, me.entrant || me.role),
      token() ? h("button", { onclick: () => setToken("") }, "Sign out") : !me?.open && h("button", { onclick: openSignIn }, "Sign in"),
      h("button", { key: "theme", onclick: toggleTheme, "aria-label": "Switch between light and dark", title: "Light or dark" }, "◐")));

function app() {
  const { contest, params } = route();
  const me = load("v1/me");
  if (!contest || !me.data) unfollow();
  document.title = [params.entrant, contest, "Scoreline"].filter(Boolean).join(" · ");
  const view = [topBar(me.data), h("main", { tabindex: -1 }, when(me, content)), signInDialog()];
  sweep();
  return view;
}

document.documentElement.dataset.theme = localStorage.getItem("scoreline.theme") ?? "";
onNewViewer((before) => {
  pageState.clear();
  if (before) location.replace("#/"); // the address may name an entrant
});
addEventListener("hashchange", () => {
  pageState.clear();
  scrollTo(0, 0);
  if (document.activeElement?.closest(".page")) focusMain();
  redraw();
});
mount(/** @type {HTMLElement} */ (document.getElementById("app")), app);
