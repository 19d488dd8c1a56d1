// The live leaderboard, and the scores over time.
import { stepChart } from "../charts.js";
import { h } from "../dom.js";
import { aligned, greatest, number, timeZone } from "../format.js";
import { bar, card, empty, linked, paged, provisional, scroller, searched, tag } from "../parts.js";
/** @import {Contest} from "../contest.js" */

const highlightMs = 3000;
const arrowMs = 60_000;
const chartedEntrants = 10;
/** Beyond this many, a track's columns would push the scores out of sight. */
const mostColumns = 8;

/** @param {number} places */
const arrow = (places) =>
  places !== 0 && h("span.move", { class: places > 0 ? "good" : "bad", role: "img", "aria-label": `${places > 0 ? "up" : "down"} ${Math.abs(places)}` },
    `${places > 0 ? "▲" : "▼"}${Math.abs(places)}`);

/** @param {Contest} contest @param {API.Column[]} columns @param {API.Standing[]} shown */
function standings(contest, columns, shown) {
  const { entries } = contest;
  const best = greatest(entries.map((entry) => entry.score ?? 0));
  const score = aligned(entries.map((entry) => entry.score));
  const formats = columns.map(({ name }) => aligned(entries.map((entry) => entry.figures?.[name])));
  const classOf = (/** @type {API.Column} */ column) => (column.type === "text" ? "roomy" : "roomy number");

  const row = (/** @type {API.Standing} */ entry) => {
    const { places = 0, placedAt = 0, points = 0, scoredAt = 0 } = contest.moves.get(entry.entrant) ?? {};
    const scored = Date.now() - scoredAt < highlightMs && Math.abs(points) >= 0.005;
    return h("tr.glides", { key: entry.entrant, class: scored && "scored", vars: { colour: contest.colour(entry.entrant) } },
      h("td.place", {}, h("span.rank", { class: entry.rank === 1 && best > 0 && "first" }, (contest.ranked && entry.rank) || "–"), Date.now() - placedAt < arrowMs && arrow(places)),
      h("th.entrant", { scope: "row" },
        h("div", {}, contest.who(entry.entrant), entry.entrant === contest.own && tag("cold", "you")),
        bar((entry.score ?? 0) / (best || 1)),
        contest.track.caption(entry)),
      h("td.number.score", {}, scored && h("small", { class: points > 0 ? "good" : "bad" }, `${points > 0 ? "+" : ""}${number(points)}`), score(entry.score), provisional(entry.provisional)),
      columns.map((column, i) =>
        h("td", { class: classOf(column) }, column.type === "text" ? linked(entry.labels?.[column.name] ?? "") : formats[i](entry.figures?.[column.name]))));
  };
  return scroller("Leaderboard", h("table.board", {},
    h("thead", {}, h("tr", {},
      h("th", { scope: "col" }, "Rank"), h("th", { scope: "col" }, contest.noun), h("th.number", { scope: "col" }, contest.scoreHeading),
      columns.map((column) => h("th", { scope: "col", class: classOf(column), title: column.name }, contest.heading(column))))),
    h("tbody", {}, shown.map(row))));
}

/** @param {Contest} contest @param {API.Overview} overview */
function timeline(contest, overview) {
  const series = (overview.timeline ?? []).filter(({ points }) => points?.length).slice(0, chartedEntrants);
  if (!series.length) return h("p.note.blank", {}, "The chart starts with the first dated submission that scores.");
  return [
    stepChart(series.map(({ entrant, points }) => ({ name: contest.name(entrant), colour: contest.colour(entrant), points: points ?? [] }))),
    h("p.legend", {}, series.map(({ entrant }) => contest.who(entrant))),
  ];
}

/** @param {Contest} contest */
export function boardPage(contest) {
  const { board, entries } = contest;
  if (!entries.length) {
    return board.withheld ? empty("The scores are under wraps", "They appear here as soon as they are revealed.") : empty("No scores yet", "The board fills by itself as submissions are judged.");
  }
  const major = (board.columns ?? []).filter((column) => !column.minor && !(column.type === "text" && column.name === "name") && !contest.track.minor(column));
  const columns = major.length > mostColumns ? major.filter(({ type }) => type === "text") : major;
  const [search, found] = searched("Find by name", entries, ({ entrant }) => `${entrant} ${contest.name(entrant)}`);
  return h("div.arena", {},
    card("Standings", search, paged("board", found, 50, (shown) => standings(contest, columns, shown)), h("p.note.foot", {}, board.method, " ", h("span.roomy", {}, contest.track.note))),
    contest.track.panel(contest) ?? card("Score over time", [entries.length > chartedEntrants && `The top ${chartedEntrants}. `, `Times are in ${timeZone}.`], contest.overview((overview) => timeline(contest, overview))));
}
