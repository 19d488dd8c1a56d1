// What a track may add to the dashboard, as the `track` that its web/track.js exports. All of it may be left out.
import { offered } from "./tracks.js";
/** @import {Contest} from "./contest.js" */
/** @import {Child} from "./dom.js" */

/**
 * A page at #/c/CONTEST/PATH. The server decides who may see what.
 * @typedef {object} Page
 * @property {string} path
 * @property {(contest: Contest) => Child} view
 * @property {string} [tab] lists the page, if it is `offered` to this viewer
 * @property {(contest: Contest) => unknown} [offered]
 * @property {boolean} [late] puts a track's tab after that of the runs
 */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {string} entrant what one is called
 * @property {"points" | "%"} unit of its scores
 * @property {string} note goes below the leaderboard
 * @property {string} example a command that scores something
 * @property {Map<string, string>} headings of the columns that have one besides their name
 * @property {(column: API.Column) => boolean} minor keeps more columns off the leaderboard
 * @property {(entry: API.Standing) => Child} caption goes below a name on the leaderboard, however narrow the page
 * @property {(contest: Contest) => Child} panel stands beside the leaderboard, in place of the scores over time
 * @property {{good?: string[], wait?: string[], plain?: string[]}} tones its own verdicts that are no failure
 * @property {(title: string) => {name: string, detail: string} | undefined} splitTitle makes a name and small print of a task's title
 * @property {Page[]} pages
 * @property {Record<string, (key: string, text: string, other?: string) => Child>} exhibits how its own kinds are shown
 * @property {() => Child} fields its part of the form for handing in
 * @property {(contest: Contest, submission: API.Submission) => Child} actions go at the top of a submission's page
 * @property {(contest: Contest) => Child} downloads stand beside the archive's, for organisers
 */

/** @param {string} id @returns {Track} */
export const trackOf = (id) => ({
  name: id,
  entrant: "Entrant",
  unit: "points",
  note: "",
  example: "",
  headings: new Map(),
  minor: () => false,
  caption: () => null,
  panel: () => undefined,
  tones: {},
  splitTitle: () => undefined,
  pages: [],
  exhibits: {},
  fields: () => null,
  actions: () => null,
  downloads: () => null,
  ...offered.get(id),
});

/** A command for one who has scored nothing yet. */
export const example = [...offered.values()].find((track) => track.example)?.example ?? "scoreline score --help";
