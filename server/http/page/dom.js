// Building the page. Strings only ever become text nodes or attribute values, never markup.

const SVG_TAGS = new Set(["svg", "circle"]);

// h("div.bar.full", {title: "...", size: 0.5}, children...). `size`, from 0 to 1, goes to the style
// sheet as --size. An attribute or child that is false or undefined is left out.
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "size") node.style.setProperty("--size", Math.min(1, value || 0).toFixed(4));
    else if (isShown(value)) node.setAttribute(name, value);
  }
  node.append(...content.flat(Infinity).filter(isShown));
  return node;
}

const isShown = (value) => value !== false && value !== undefined;

export const byId = (id) => document.getElementById(id);

// Changes only what differs, so that bars glide, and focus and selections last.
export function show(id, ...content) {
  patchChildren(byId(id), h("div", content));
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  const next = [...wanted.childNodes];
  next.forEach((node, i) => (present[i] ? patch(present[i], node) : parent.append(node)));
  present.slice(next.length).forEach((node) => node.remove());
}

function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (!node.tagName || node.tagName !== wanted.tagName || node.dataset.key !== wanted.dataset.key) {
    node.replaceWith(wanted);
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "style") node.style.setProperty("--size", wanted.style.getPropertyValue("--size"));
    else if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  patchChildren(node, wanted);
}

export const number = (count) => count.toLocaleString("en-US");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (part, all) => `${all ? Math.round((100 * part) / all) : 0}%`;

export function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; count >= 1000 && unit < units.length - 1; unit++) count /= 1024;
  return `${unit > 0 && count < 10 ? count.toFixed(1) : Math.round(count)} ${units[unit]}`;
}

export function keyRange({ start, end }) {
  const edge = (key, open) => (key ? h("code", { title: key }, key) : h("i", open));
  return h("span.range", edge(start, "first row"), h("span", "→"), edge(end, "last row"));
}

export const heading = (title, note) => h("h2", title, " ", h("small", note));

// A bar with words on it.
export const bar = (classes, attributes, left, right) =>
  h(`div.bar.${classes}`, attributes, h("span.fill"), h("b", left), h("span", right));
