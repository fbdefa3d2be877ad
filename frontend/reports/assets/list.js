// Lists: a list box for thousands of rows, and a short list that opens out.

const MORE_AT_ONCE = 200;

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

/** A list box that builds only the rows in sight, so that its length costs nothing.
 *  With `addressOf`, the rows are links. */
class ListBox {
  static SPARE_ROWS = 6;

  constructor(box, { rowRem, render, addressOf, choose, enter }) {
    Object.assign(this, { box, rowRem, render, addressOf, items: [], index: -1, rows: new Map() });
    this.sheet = element("div", { class: "sheet" });
    filled(box, { role: "listbox", tabindex: 0 }, [this.sheet]);
    box.addEventListener("scroll", () => this.draw());
    box.addEventListener("click", (event) => {
      const row = event.target.closest("[role=option]");
      if (!row || (addressOf && !isPlainClick(event))) return;
      event.preventDefault();
      box.focus({ preventScroll: true });
      choose(this.items[row.ariaPosInSet - 1]);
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
    const item = this.items[index];
    const link = this.addressOf && { href: this.addressOf(item), tabindex: -1 };
    return element(link ? "a" : "div", { ...attributes, ...link }, this.render(item));
  }
}

/** Fill a list with its first items, and a button for the rest. `total` may exceed them all. */
function showFirst(list, items, { most, render, noun, total = items.length }) {
  const nodes = items.slice(0, most).map(render);
  const onclick = () => {
    showFirst(list, items, { most: most + MORE_AT_ONCE, render, noun, total });
    list.children[most].firstChild.focus();
  };
  const more = `and ${counted(total - nodes.length, `more ${noun}`)}`;
  if (most < items.length) nodes.push(element("button", { class: "link", onclick }, more));
  else if (nodes.length < total) nodes.push(span("muted", more));
  list.replaceChildren(...nodes.map((node) => element("li", {}, node)));
}
