// An exhibit of bytes, in hex and as text, which can be saved.
import { save } from "./act.js";
import { load, Problem, request } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { paged, pageState, remember, scroller, when } from "./parts.js";
import { endpoint } from "./route.js";
/** @import {Child} from "./dom.js" */

const width = 16;

/** @param {number} value @param {number} digits */
const hex = (value, digits) => value.toString(16).padStart(digits, "0");

/** Lays bytes out as hexdump -C does. @param {string} bytes one character for each */
function dump(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += width) {
    const part = bytes.slice(at, at + width);
    const codes = [...part].map((byte) => hex(byte.charCodeAt(0), 2)).join(" ");
    lines.push(h("span", { "data-line": hex(at, 4) }, `${codes.padEnd(3 * width)} |${part.replace(/[^ -~]/g, ".")}|\n`));
  }
  return lines;
}

/** A link cannot carry a token, so the file is fetched first. @param {string} entrant @param {string} blob */
async function download(entrant, blob) {
  try {
    const response = await request(endpoint("exhibit", { entrant, blob, format: "raw" }));
    save(`${blob.slice(0, 12)}.bin`, await response.blob());
    remember(`unsaved ${blob}`, "");
  } catch (error) {
    remember(`unsaved ${blob}`, Problem.from(error).message);
  }
}

/** @param {string} key @param {string} entrant @param {string | undefined} blob @returns {Child} */
export function inputView(key, entrant, blob) {
  if (!blob) return h("p.note.blank", {}, "Its input was not among the files given to Scoreline.");
  return when(load(endpoint("exhibit", { entrant, blob, format: "start" })), (/** @type {API.ExhibitStart} */ { size, start }) => {
    const bytes = atob(start);
    return [
      h("p.lead.saving", {},
        h("span.note", {}, count(size, "byte"), bytes.length < size && `, of which the first ${count(bytes.length, "byte")} can be shown`),
        h("span.action", {}, h("button", { onclick: () => download(entrant, blob) }, "Download"), h("span.note", { role: "status" }, pageState.get(`unsaved ${blob}`)))),
      bytes && paged(key, dump(bytes), 16, (lines) => scroller("Bytes in hex and as text", h("pre", {}, lines))),
    ];
  });
}
