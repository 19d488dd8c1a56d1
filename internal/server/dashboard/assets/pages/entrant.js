// One entrant: their standing, then each task's arithmetic and submissions.
import { h } from "../dom.js";
import { count, number, time, words } from "../format.js";
import { card, empty, fold, linked, notice, paged, provisional, searched, table, tiles, when } from "../parts.js";
import { link } from "../route.js";
import { isWithheld, withheldView } from "./withheld.js";
/** @import {Contest} from "../contest.js" */
/** @import {Child} from "../dom.js" */

/** Beyond this many, tasks go by their scores. */
const mostInOrder = 12;

/** @param {Contest} contest @param {API.Standing} standing */
function summary(contest, standing) {
  const { board, entries, alone } = contest;
  /** @type {[string, Child][]} */
  const figures = [["Score", contest.figure(standing.score)]];
  if (!alone) figures.unshift(["Rank", contest.ranked && standing.rank ? [standing.rank, h("small", {}, ` of ${entries.length}`)] : "–"]);
  for (const column of board.columns ?? []) {
    const [label, figure] = [standing.labels?.[column.name], standing.figures?.[column.name]];
    if (column.type === "text" && label && column.name !== "name") figures.push([contest.heading(column), h("small", {}, linked(label))]);
    if (column.type !== "text" && figure !== undefined && !column.minor) figures.push([contest.heading(column), column.type === "points" ? contest.figure(figure) : number(figure)]);
  }
  return tiles(figures);
}

/** @param {string[] | undefined} notes */
const overrides = (notes) => notes?.map((note) => notice("cold", h("b", {}, "Note: "), note));

/** @param {Contest} contest @param {string} entrant @param {string} task @param {API.Submission[]} submissions */
function submissionTable(contest, entrant, task, submissions) {
  const row = (/** @type {API.Submission} */ s) =>
    h("tr.entry", { key: `${s.kind} ${s.id}` },
      h("th", { scope: "row" },
        h("a.submission", { href: link("submission", { entrant, task, kind: s.kind, id: s.id }) }, `${s.kind} ${s.id}`),
        h("small.note.below", {}, time(s.time))),
      h("td.reason", {}, contest.verdict(s.verdict), " ", s.reason),
      h("td.number", {}, contest.figure(s.points)));
  return table("Submissions", ["Submission", "Verdict", "#Score"], submissions.map(row));
}

/** @param {API.TaskSheet} brief */
const total = ({ sheet, left_out = {} }) => Object.values(left_out).reduce((a, b) => a + b, sheet.submissions?.length ?? 0);

/** Every submission to a task, fetched only when it is unfolded. @param {Contest} contest @param {string} entrant @param {API.TaskSheet} brief */
function allSubmissions(contest, entrant, brief) {
  const { task } = brief.sheet;
  const others = Object.entries(brief.left_out ?? {}).sort((a, b) => b[1] - a[1]).map(([verdict, n]) => `${number(n)} ${words(verdict)}`);
  const list = (/** @type {API.Explanation} */ { tasks }) => {
    const [search, found] = searched(`Find a submission to ${task}`, tasks?.[0]?.sheet.submissions ?? [], (s) => `${s.id} ${s.kind} ${s.verdict} ${s.reason}`);
    return [search, paged(task, found, 25, (shown) => submissionTable(contest, entrant, task, shown))];
  };
  return others.length > 0 &&
    fold(`all of ${task}`, h("span.task", {}, `All ${count(total(brief), "submission")}`, h("small", {}, `Besides those above: ${others.join(", ")}`)),
      () => when(contest.load("explanation", { entrant, task }), list));
}

/** @param {Contest} contest @param {string} entrant @param {API.TaskSheet} brief */
function sheetView(contest, entrant, brief) {
  const { task, score, submissions, notes } = brief.sheet;
  return [
    score?.waiting && notice("wait", `Waiting for: ${score.waiting.join("; ")}`),
    overrides(notes),
    submissions?.length ? submissionTable(contest, entrant, task, submissions) : null,
    score?.working && h("div.working", {}, h("h3", {}, "How the score adds up"), paged(`working ${task}`, score.working, 25, (lines) => h("ul", {}, lines.map((line) => h("li", {}, line))))),
    allSubmissions(contest, entrant, brief),
  ];
}

/** @param {Contest} contest @param {API.Explanation} explanation @param {string | undefined} chosen the task that the link names */
function tasksView(contest, { entrant, tasks, method }, chosen) {
  if (!tasks?.length) return empty("Nothing handed in yet", "Submissions appear here as they arrive.");
  const many = tasks.length > mostInOrder;
  const worth = (/** @type {API.TaskSheet} */ { sheet }) => (many ? Math.abs(sheet.score?.points ?? 0) : 0);
  const all = tasks.toSorted((a, b) => Number(b.sheet.task === chosen) - Number(a.sheet.task === chosen) || worth(b) - worth(a));
  const [search, found] = searched("Find a task", all, ({ title, sheet }) => `${title} ${sheet.task}`);
  const taskFold = (/** @type {API.TaskSheet} */ brief) => {
    const { title, sheet } = brief;
    const { name, detail } = contest.taskTitle(sheet.task, title);
    return fold(sheet.task, [
      h("span.task", { title: sheet.task }, name, h("small", {}, detail && `${detail} · `, count(total(brief), "submission"))),
      provisional(sheet.score?.provisional),
      h("b.number", {}, contest.figure(sheet.score?.points)),
    ], () => sheetView(contest, entrant, brief), chosen ? sheet.task === chosen : tasks.length <= 3 || (many && brief === all[0]));
  };
  return card("Tasks", search, paged("tasks", found, 100, (shown) => shown.map(taskFold)), h("p.note.foot", {}, method));
}

/** What anyone may know: the points for each task. @param {Contest} contest @param {string} entrant */
const publicView = (contest, entrant) =>
  card("Tasks", "Submissions and evidence are for the entrant and the organisers.", contest.overview(({ tasks }) =>
    table("Scores by task", ["Task", "#Score"], tasks?.map(({ task, title, scores }) =>
      scores && Object.hasOwn(scores, entrant) && h("tr", { key: task },
        h("th", { scope: "row", title: task }, contest.taskTitle(task, title).name, " ", provisional(scores[entrant].provisional)),
        h("td.number", {}, contest.figure(scores[entrant].points)))))));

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
      ? when(contest.load("explanation", { entrant, brief: "true" }), (explanation) => [overrides(explanation.standing?.notes), tasksView(contest, explanation, contest.params.task)])
      : standing && publicView(contest, entrant),
  ];
}
