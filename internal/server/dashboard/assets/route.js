// Everything that says which page is shown is in the address, so any page can be shared:
// #/PAGE or #/c/CONTEST/PAGE, then ?split=&run=&view= and the page's own parameters.

/** @typedef {Record<string, string | undefined>} Params */
/** @typedef {{contest: string, page: string, params: Params}} Route */

/** @returns {Route} */
export function route() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? ["", "", ""];
  const params = Object.fromEntries(new URLSearchParams(query));
  const [first, contest, page = ""] = path.split("/");
  try {
    if (first === "c" && contest) return { contest: decodeURIComponent(contest), page, params };
  } catch {
    // A link that was cut short in an escape names no page.
  }
  return { contest: "", page: path, params };
}

/** @param {Params} params */
function query(params) {
  const text = String(new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []))));
  return text && `?${text}`;
}

/** @param {string} contest @param {string} [page] @param {Params} [params] */
export const contestLink = (contest, page = "", params = {}) => `#/c/${encodeURIComponent(contest)}${page && `/${page}`}${query(params)}`;

/** Adds what chooses the present board. @param {Params} params */
function scoped(params) {
  const { split, run, view } = route().params;
  return { split, run, view, ...params };
}

/** The address of another page about the same board. @param {string} page @param {Params} [params] */
export const link = (page, params = {}) => contestLink(route().contest, page, scoped(params));

/** The address of this page with some parameters changed. @param {Params} params */
export const relink = (params) => link(route().page, { ...route().params, ...params });

/** The API's path for something about the present board. @param {string} name @param {Params} [params] */
export const endpoint = (name, params = {}) => `v1/contests/${encodeURIComponent(route().contest)}/${name}${query(scoped(params))}`;
