// A page is a function from data to a description of its elements. Drawing changes
// only what differs, so focus, scroll and half-filled forms outlive an update.
// Strings only ever become text nodes and attribute values.

/** @typedef {string | number | boolean | null | undefined | HTMLElement | Record<string, string | number> | ((event: any) => void)} Prop */
/** @typedef {{tag: string, props: Record<string, Prop>, children: Child[]}} View */
/** @typedef {View | string | number | false | null | undefined | Child[]} Child */

/**
 * Describes an element, such as `h("td.number", {title}, 3)`. Of the props, `key`
 * follows an element as it moves, `vars` sets CSS variables, `on...` are handlers, and
 * `holds` is an element that something else draws, to stand in place of children.
 * @param {string} selector a tag, then any classes
 * @param {Record<string, Prop>} [props]
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (props.class) classes.push(String(props.class));
  return { tag, props: { ...props, class: classes.join(" ") || null }, children };
}

/** @type {WeakMap<Node, View>} */
const drawn = new WeakMap();

/** @param {Child} child @returns {(View | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (typeof child === "number") return [String(child)];
  return child ? [child] : [];
}

/** @param {View | string | undefined} view */
const identity = (view) => (typeof view === "object" ? `${view.tag} ${view.props.key ?? ""}` : "");

/** @param {HTMLElement} element @param {View} view */
function update(element, view) {
  const before = drawn.get(element)?.props ?? {};
  for (const name of Object.keys({ ...before, ...view.props })) {
    const value = view.props[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value);
    else if (value instanceof HTMLElement) element.replaceChildren(value);
    else if (name === "vars") for (const [variable, to] of Object.entries(value ?? {})) element.style.setProperty(`--${variable}`, String(to));
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  drawn.set(element, view);
  if (!view.props.holds) patch(element, view.children);
}

/** @param {Element} parent @param {View | string} view @returns {ChildNode} */
function create(parent, view) {
  if (typeof view === "string") return document.createTextNode(view);
  return document.createElementNS(view.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, view.tag);
}

/** Makes an element's children match their description. @param {Element} parent @param {Child} children */
function patch(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (let node = parent.lastChild; node; node = node.previousSibling) {
    const id = identity(drawn.get(node));
    if (!spare.get(id)?.push(node)) spare.set(id, [node]);
  }
  const views = flatten(children);
  const nodes = views.map((view) => spare.get(identity(view))?.pop() ?? create(parent, view));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  views.forEach((view, i) => {
    const node = nodes[i];
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof view !== "string") update(/** @type {HTMLElement} */ (node), view);
    else if (node.textContent !== view) node.textContent = view;
  });
}

/** Draws, and lets rows of the class `glides` slide to their new places. @param {Element} root @param {Child} view */
function draw(root, view) {
  const focused = document.activeElement;
  const rows = matchMedia("(prefers-reduced-motion: reduce)").matches ? [] : [...root.querySelectorAll(".glides")];
  const top = (/** @type {Element} */ row) => /** @type {HTMLElement} */ (row).offsetTop;
  const before = rows.map(top);
  patch(root, view);
  rows.map(top).forEach((after, i) => {
    if (after !== before[i]) rows[i].animate({ translate: [`0 ${before[i] - after}px`, "0 0"] }, { duration: 600, easing: "ease-in-out" });
  });
  // An element that moves loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

let paint = () => {};
let due = false;

/** Sets what is drawn, and draws it now. @param {Element} root @param {() => Child} describe */
export function mount(root, describe) {
  paint = () => draw(root, describe());
  paint();
}

/** Draws again at the next frame, however often it is asked. */
export function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    paint();
  });
}
