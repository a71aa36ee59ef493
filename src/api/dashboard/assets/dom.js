// Builds and updates the page. Text only ever becomes a text node, so on-chain text stays text.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

const SVG_TAGS = new Set(["svg", "g", "rect", "title", "use"]);

/**
 * @param {string} selector A tag and its classes, such as `span.pill.good`.
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {Element}
 */
export function element(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...nodes(children));
  return made;
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Changes only what differs, so that focus, a selection and a click in progress survive an update.
 * @param {string} id
 * @param {...Child} children
 */
export function show(id, ...children) {
  patch(find(id, HTMLElement), nodes(children));
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((child) => (child ? [child instanceof Node ? child : new Text(child)] : []));
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function patch(parent, wanted) {
  const spare = [...parent.childNodes];
  const kept = wanted.map((next) => {
    const at = spare.findIndex((node) => identity(node) === identity(next));
    const [old] = at < 0 ? [] : spare.splice(at, 1);
    if (old instanceof Element && next instanceof Element) {
      for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      patch(old, [...next.childNodes]);
    } else if (old && old.nodeValue !== next.nodeValue) {
      old.nodeValue = next.nodeValue;
    }
    return old ?? next;
  });
  for (const node of spare) node.remove();
  kept.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/**
 * Listens for clicks on whichever elements have the attribute, now or later.
 * @param {string} attribute
 * @param {(value: string) => void} act
 */
export function onClick(attribute, act) {
  document.addEventListener("click", ({ target }) => {
    const value = target instanceof Element && target.closest(`[${attribute}]`)?.getAttribute(attribute);
    if (typeof value === "string") act(value);
  });
}
