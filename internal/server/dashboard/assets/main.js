// The table of pages, and the bar above them all.
import { load, onNewViewer, setToken, sweep, token } from "./api.js";
import { Contest, masthead } from "./contest.js";
import { h, mount, redraw } from "./dom.js";
import { boardPage } from "./pages/board.js";
import { contestsPage } from "./pages/contests.js";
import { diffPage } from "./pages/diff.js";
import { entrantPage } from "./pages/entrant.js";
import { gridPage } from "./pages/grid.js";
import { handInPage } from "./pages/handin.js";
import { managePage } from "./pages/manage.js";
import { statusPage } from "./pages/status.js";
import { submissionPage } from "./pages/submission.js";
import { tokensPage } from "./pages/tokens.js";
import { empty, when } from "./parts.js";
import { endpoint, link, route } from "./route.js";
import { openSignIn, signInDialog } from "./signin.js";
import { follow, unfollow } from "./stream.js";
import { focusMain, followHistory } from "./visits.js";
/** @import {Child} from "./dom.js" */
/** @import {Page} from "./track.js" */

/** @type {Map<string, (me: API.Me) => Child>} */
const sitePages = new Map([["", contestsPage], ["status", statusPage], ["tokens", tokensPage]]);

/** Those of every contest, with a track's own among them. @param {Page[]} pages @returns {Page[]} */
const contestPages = (pages) => [
  { path: "", view: boardPage, tab: "Leaderboard", offered: (c) => !c.alone },
  { path: "tasks", view: gridPage, tab: "Tasks", offered: (c) => !c.alone },
  ...pages.filter(({ late }) => !late),
  { path: "diff", view: diffPage, tab: "Compare runs", offered: (c) => c.organiser && (c.board.runs ?? []).length > 1 },
  ...pages.filter(({ late }) => late),
  { path: "mine", view: entrantPage, tab: "My results", offered: (c) => c.own },
  { path: "hand-in", view: handInPage, tab: "Hand in", offered: (c) => c.own || c.organiser },
  { path: "manage", view: managePage, tab: "Manage", offered: (c) => c.organiser },
  { path: "entrant", view: entrantPage },
  { path: "submission", view: submissionPage },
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
    const pages = contestPages(contest.track.pages);
    const tabs = pages
      .filter(({ tab, offered }) => tab && (!offered || offered(contest)))
      .map(({ path, tab }) => h("a", { key: path, href: link(path), "aria-current": path === shown && "page" }, tab));
    const view = pages.find(({ path }) => path === shown)?.view ?? lost;
    return [masthead(contest, feed.live, tabs), h("div.page", { key: location.hash }, view(contest))];
  });
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("scoreline.theme", (dataset.theme = dark ? "light" : "dark"));
}

/** @param {API.Me | undefined} me */
const topBar = (me) =>
  h("header.top", {},
    h("button.skip", { onclick: focusMain }, "Skip to the content"),
    h("a.brand", { href: "#/" }, h("img", { src: "assets/icon.svg", alt: "" }), "Scoreline"),
    h("nav", { "aria-label": "Site" },
      h("a.roomy", { href: "#/" }, "Contests"),
      me?.role === "organiser" && h("a", { href: "#/status" }, "Pipeline"),
      me?.role === "organiser" && h("a", { href: "#/tokens" }, "Tokens"),
      token() && me && h("span.roomy", {}, me.entrant || me.role),
      token() ? h("button", { onclick: () => setToken("") }, "Sign out") : !me?.open && h("button", { onclick: openSignIn }, "Sign in"),
      h("button", { key: "theme", onclick: toggleTheme, "aria-label": "Switch between light and dark", title: "Light or dark" }, "◐")));

function app() {
  followHistory();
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
  if (before) location.replace("#/"); // the address may name an entrant
});
addEventListener("hashchange", redraw);
mount(/** @type {HTMLElement} */ (document.getElementById("app")), app);
