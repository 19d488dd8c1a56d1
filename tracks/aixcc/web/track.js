// The dashboard of a round.
import { choice, field } from "../../fields.js";
import { timeZone } from "../../format.js";
import { pageState, remember } from "../../parts.js";
import { bugsPage } from "./bugs.js";

const period = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZone });

/** Reads "project (delta scan, FROM to TO)". @param {string} title */
function splitTitle(title) {
  const [, project, scan, from, to] = /^(.+) \((\w+ scan), (\S+ \S+Z) to (\S+ \S+Z)\)$/.exec(title) ?? [];
  const [opens, closes] = [from, to].map((text) => Date.parse(text?.replace(" ", "T")));
  return opens <= closes ? { name: project, detail: `${scan}, ${period.formatRange(opens, closes)} ${timeZone}` } : undefined;
}

/** @type {Partial<import("../../track.js").Track>} */
export const track = {
  name: "Find and fix",
  entrant: "Team",
  note: "The parts are before the accuracy multiplier.",
  headings: new Map([["vds", "Found"], ["prs", "Patched"], ["sas", "SARIF"], ["bdl", "Bundles"]]),
  tones: { good: ["accurate", "correct"], plain: ["neutral", "deleted", "duplicate"] },
  splitTitle,
  pages: [{ path: "bugs", view: bugsPage, tab: "Bugs" }],
  fields: () => [
    choice("Kind", "kind", [["pov", "Proof of vulnerability"], ["patch", "Patch"]], { onchange: (event) => remember("kind", event.target.value) }),
    pageState.get("kind") !== "patch" && [field("Harness", "harness", { required: true }), field("Sanitizer", "sanitizer", { value: "address", required: true })],
  ],
};
