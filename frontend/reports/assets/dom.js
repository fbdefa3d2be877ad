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

/** Where a key leads from `index` among `count` items, or undefined for other keys. */
function indexAfterKey(key, index, count, page) {
  const steps = {
    ArrowDown: 1,
    ArrowRight: 1,
    ArrowUp: -1,
    ArrowLeft: -1,
    PageDown: page,
    PageUp: -page,
    End: count,
    Home: -count,
  };
  return count && key in steps ? clamp(index + steps[key], 0, count - 1) : undefined;
}

/** A list box that builds only the rows in sight, so that its length costs nothing. */
class ListBox {
  static SPARE_ROWS = 6;

  constructor(box, { rowRem, render, choose, enter }) {
    Object.assign(this, { box, rowRem, render, items: [], index: -1, rows: new Map() });
    this.sheet = element("div", { class: "sheet" });
    filled(box, { role: "listbox", tabindex: 0 }, [this.sheet]);
    box.addEventListener("scroll", () => this.draw());
    box.addEventListener("click", (event) => {
      const row = event.target.closest("[role=option]");
      if (row) choose(this.items[row.ariaPosInSet - 1]);
    });
    box.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey || !this.items.length) return;
      const page = Math.floor(box.clientHeight / this.rowHeight) || 1;
      const index = indexAfterKey(event.key, this.index, this.items.length, page);
      if (index !== undefined) choose(this.items[index]);
      else if (event.key === "Enter") enter(this.items[Math.max(this.index, 0)]);
      else return;
      event.preventDefault();
    });
    new ResizeObserver(() => this.draw()).observe(box);
  }

  get rowHeight() {
    return this.rowRem * parseFloat(getComputedStyle(document.documentElement).fontSize);
  }

  /** The item `step` rows from the chosen one, if there is one. */
  neighbour(step) {
    return this.items[this.index + step];
  }

  show(items, chosen) {
    this.items = items;
    this.sheet.style.height = `${items.length * this.rowRem}rem`;
    this.sheet.replaceChildren();
    this.rows.clear();
    this.box.scrollTop = 0;
    this.mark(chosen);
  }

  mark(item) {
    const { box, rowHeight } = this;
    this.index = this.items.indexOf(item);
    const top = this.index * rowHeight;
    if (this.index >= 0)
      box.scrollTop = clamp(box.scrollTop, top + rowHeight - box.clientHeight, top);
    this.draw();
  }

  draw() {
    const { box, rows, rowHeight, index: chosen } = this;
    const first = Math.max(0, Math.floor(box.scrollTop / rowHeight) - ListBox.SPARE_ROWS);
    const inSight = Math.ceil(box.clientHeight / rowHeight) + 2 * ListBox.SPARE_ROWS;
    const wanted = new Set(this.items.slice(first, first + inSight).map((_, k) => first + k));
    if (chosen >= 0) wanted.add(chosen);
    for (const [index, row] of rows) {
      if (wanted.has(index)) continue;
      row.remove();
      rows.delete(index);
    }
    let next = null;
    for (const index of [...wanted].sort((a, b) => b - a)) {
      if (!rows.has(index)) rows.set(index, this.sheet.insertBefore(this.row(index), next));
      next = rows.get(index);
      next.ariaSelected = String(index === chosen);
    }
    if (chosen >= 0) box.setAttribute("aria-activedescendant", rows.get(chosen).id);
    else box.removeAttribute("aria-activedescendant");
  }

  row(index) {
    const attributes = {
      id: `${this.box.id}-${index}`,
      role: "option",
      "aria-setsize": this.items.length,
      "aria-posinset": index + 1,
      style: { top: `${index * this.rowRem}rem`, height: `${this.rowRem}rem` },
    };
    return element("div", attributes, this.render(this.items[index]));
  }
}
