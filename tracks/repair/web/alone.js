// The bugs that only one tool fixed.
import { h } from "../../dom.js";
import { count } from "../../format.js";
import { card, fold, paged } from "../../parts.js";
import { link } from "../../route.js";
/** @import {Contest} from "../../contest.js" */

/** @param {Contest} contest @param {API.ToolResults} tool */
const bugsOf = (contest, { entrant, alone = [] }) =>
  fold(`alone ${entrant}`, [h("bdi", {}, contest.name(entrant)), ` · ${count(alone.length, "bug")}`],
    () => paged(`alone ${entrant}`, alone, 20, (shown) =>
      h("ul.alone", {}, shown.map((task) => h("li", { key: task }, h("a", { href: link("entrant", { entrant, task }) }, task))))),
    alone.length <= 20);

/** @param {Contest} contest */
export const alone = (contest) =>
  card("Fixed by one tool alone", null, contest.overview(({ verdicts = [] }) => {
    const tools = verdicts.filter((tool) => tool.alone?.length).sort((a, b) => (b.alone?.length ?? 0) - (a.alone?.length ?? 0));
    return tools.length ? tools.map((tool) => bugsOf(contest, tool)) : h("p.note", {}, "No bug has been fixed by just one tool.");
  }));
