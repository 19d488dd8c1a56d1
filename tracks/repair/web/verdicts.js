// What became of each repair tool's patches.
import { h } from "../../dom.js";
import { greatest, number, words } from "../../format.js";
import { card, empty, table } from "../../parts.js";
/** @import {Contest} from "../../contest.js" */

/** From the best outcome to the worst. Any other verdict comes last, in grey. */
const colours = new Map(Object.entries({
  correct: 2, plausible: 5, overfitting: 8, breaks_passing: 1, still_failing: 6, does_not_build: 4, does_not_apply: 3, edits_tests: 0,
}).map(([verdict, series]) => [verdict, `var(--series-${series})`]));

/** @param {string} verdict */
const vars = (verdict) => ({ colour: colours.get(verdict) ?? "var(--series-9)" });

/** @param {API.ToolResults} tool */
const total = ({ counts }) => Object.values(counts).reduce((a, b) => a + b, 0);

/** @param {Contest} contest */
export const verdictsPage = (contest) =>
  contest.overview(({ verdicts: tools }) => {
    if (!tools?.length) return empty("No patches yet", "Each tool's verdicts appear here as its patches are tested.");
    const verdicts = [...new Set([...colours.keys(), ...tools.flatMap(({ counts }) => Object.keys(counts))])].filter((name) => tools.some(({ counts }) => counts[name]));
    const most = greatest(tools.map(total), 1);
    const stack = (/** @type {API.ToolResults} */ { counts }) =>
      verdicts.filter((name) => counts[name]).map((name) =>
        h("span", { title: `${words(name)}: ${counts[name]}`, vars: { ...vars(name), share: counts[name] / most } }));
    return [
      card("Patches by verdict", null,
        h("div.stacks", {}, tools.map((tool) => [contest.who(tool.entrant), h("div.stack", { "aria-hidden": "true" }, stack(tool))])),
        h("p.legend", {}, verdicts.map((name) => h("span.who", { vars: vars(name) }, words(name))))),
      card("In numbers", null, table("Patches by verdict", ["Tool", "#Patches", ...verdicts.map((name) => `#${words(name)}`)],
        tools.map((tool) => h("tr", { key: tool.entrant },
          h("th", { scope: "row" }, contest.who(tool.entrant)),
          [total(tool), ...verdicts.map((name) => tool.counts[name])].map((n) => h("td.number", {}, number(n))))))),
    ];
  });
