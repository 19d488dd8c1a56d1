// Who did what.
import { load } from "../api.js";
import { h } from "../dom.js";
import { time } from "../format.js";
import { card, paged, when } from "../parts.js";

/** @param {string} contest "" for all @param {string} version */
export function recordCard(contest, version) {
  const entry = (/** @type {API.Action} */ action) =>
    h("li", {}, h("p", {}, h("b", {}, action.by), " ", action.what), h("p.note", {}, !contest && action.contest && `${action.contest}, `, time(action.time)));
  return card("Record", "What was done here or through the API", when(load(`v1/actions?${new URLSearchParams({ contest })}`, version), (/** @type {API.Action[]} */ actions) =>
    actions.length ? paged("record", actions, 20, (shown) => h("ul.record", {}, shown.map(entry))) : h("p.note", {}, "Nothing yet.")));
}
