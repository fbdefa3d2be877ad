// Building elements. Users' text only ever becomes a text node or an attribute's value.

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The page's policy refuses style attributes, but not styles set through the object model.
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const span = (className, ...children) => element("span", { class: className }, ...children);

/** A path that loses its start, not its file's name, when it is too long. */
const pathLabel = (path) =>
  element("span", { class: "path", title: path }, element("bdi", {}, path));

/** A click with another button or a key held asks the browser for a new tab or window. */
const isPlainClick = (event) =>
  !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** A button that copies what `text()` gives. Where the browser refuses, it offers the text. */
function copyButton(label, description, text) {
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      prompt("Copy this text:", text());
      return;
    }
    button.textContent = "Copied";
    byId("announcement").textContent = `Copied ${description}`;
    setTimeout(() => (button.textContent = label), 1500);
  };
  const attributes = { class: "link", onclick, "aria-label": `Copy ${description}` };
  const button = element("button", attributes, label);
  return button;
}

/** Redraw, and if that takes away the element with the focus, give the focus to `heir()`. */
function keepingFocus(heir, redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused !== document.body && !focused.checkVisibility())
    heir().focus({ preventScroll: true });
}
