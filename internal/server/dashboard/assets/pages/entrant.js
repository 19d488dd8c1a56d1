// One entrant: their standing, then each task's arithmetic and submissions.
import { h } from "../dom.js";
import { count, number, time } from "../format.js";
import { card, empty, fold, linked, notice, paged, provisional, searched, table, tiles, when } from "../parts.js";
import { link } from "../route.js";
import { isWithheld, withheldView } from "./withheld.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** @param {Contest} contest @param {API.Standing} standing */
function summary(contest, standing) {
  const { board, entries, alone } = contest;
  /** @type {[string, Child][]} */
  const figures = [["Score", number(standing.score)]];
  if (!alone) figures.unshift(["Rank", standing.rank ? [standing.rank, h("small", {}, ` of ${entries.length}`)] : "–"]);
  for (const column of board.columns ?? []) {
    const [label, figure] = [standing.labels?.[column.name], standing.figures?.[column.name]];
    if (column.type === "text" && label && column.name !== "name") figures.push([contest.heading(column), h("small", {}, linked(label))]);
    if (column.type !== "text" && figure !== undefined && !column.minor) figures.push([contest.heading(column), number(figure)]);
  }
  return tiles(figures);
}

/** @param {string[] | undefined} notes */
const overrides = (notes) => notes?.map((note) => notice("cold", h("b", {}, "Note: "), note));

/** @param {Contest} contest @param {string} entrant @param {API.TaskSheet["sheet"]} sheet */
function sheetView(contest, entrant, { task, score, submissions, notes }) {
  const [search, found] = searched(`Find a submission to ${task}`, submissions ?? [], (s) => `${s.id} ${s.kind} ${s.verdict} ${s.reason}`);
  const row = (/** @type {API.Submission} */ s) =>
    h("tr", { key: `${s.kind} ${s.id}` },
      h("th", { scope: "row" },
        h("a.submission", { href: link("submission", { entrant, task, kind: s.kind, id: s.id }) }, `${s.kind} ${s.id}`),
        h("small.note.below", {}, time(s.time))),
      h("td.reason", {}, contest.verdict(s.verdict), " ", s.reason),
      h("td.number", {}, number(s.points)));
  return [
    score?.waiting && notice("wait", `Waiting for: ${score.waiting.join("; ")}`),
    overrides(notes),
    search,
    paged(task, found, 25, (shown) => table("Submissions", ["Submission", "Verdict", "#Points"], shown.map(row))),
    score?.working && h("div.working", {}, h("h3", {}, "How the score adds up"), paged(`working ${task}`, score.working, 25, (lines) => h("ul", {}, lines.map((line) => h("li", {}, line))))),
  ];
}

/** @param {Contest} contest @param {API.Explanation} explanation @param {string | undefined} chosen the task that the link names */
function tasksView(contest, { entrant, tasks, method }, chosen) {
  if (!tasks?.length) return empty("Nothing handed in yet", "Submissions appear here as they arrive.");
  const all = tasks.toSorted((a, b) => Number(b.sheet.task === chosen) - Number(a.sheet.task === chosen));
  const [search, found] = searched("Find a task", all, ({ title, sheet }) => `${title} ${sheet.task}`);
  const taskFold = (/** @type {API.TaskSheet} */ { title, sheet }) => {
    const { name, detail } = contest.taskTitle(sheet.task, title);
    return fold(sheet.task, [
      h("span.task", { title: sheet.task }, name, h("small", {}, detail && `${detail} · `, count(sheet.submissions?.length ?? 0, "submission"))),
      provisional(sheet.score?.provisional),
      h("b.number", {}, number(sheet.score?.points)),
    ], () => sheetView(contest, entrant, sheet), chosen ? sheet.task === chosen : tasks.length <= 3);
  };
  return card("Tasks", search, paged("tasks", found, 100, (shown) => shown.map(taskFold)), h("p.note.foot", {}, method));
}

/** What anyone may know: the points for each task. @param {Contest} contest @param {string} entrant */
const publicView = (contest, entrant) =>
  card("Tasks", "Submissions and evidence are for the entrant and the organisers.", contest.overview(({ tasks }) =>
    table("Scores by task", ["Task", "#Points"], tasks?.map(({ task, title, scores }) =>
      scores && Object.hasOwn(scores, entrant) && h("tr", { key: task },
        h("th", { scope: "row", title: task }, contest.taskTitle(task, title).name, " ", provisional(scores[entrant].provisional)),
        h("td.number", {}, number(scores[entrant].points)))))));

/** @param {Contest} contest */
export function entrantPage(contest) {
  const entrant = contest.params.entrant ?? contest.own;
  if (!entrant) return empty("Whose results?", "Sign in with an entrant's token, or choose a name on the leaderboard.");
  if (contest.alone && entrant !== contest.own) return empty("This is not open to you", `Each ${contest.noun.toLowerCase()} sees only their own results.`);
  if (isWithheld(contest) && entrant === contest.own) return withheldView(contest, entrant);
  const standing = contest.standings.get(entrant);
  const name = contest.name(entrant);
  return [
    h("h2.title", {}, h("bdi.who", { vars: { colour: contest.colour(entrant) } }, name), name !== entrant && h("small.note", {}, entrant), provisional(standing?.provisional)),
    standing ? summary(contest, standing) : !contest.alone && notice("plain", "Not on this leaderboard."),
    contest.organiser || entrant === contest.own
      ? when(contest.load("explanation", { entrant }), (explanation) => [overrides(explanation.standing?.notes), tasksView(contest, explanation, contest.params.task)])
      : standing && publicView(contest, entrant),
  ];
}
