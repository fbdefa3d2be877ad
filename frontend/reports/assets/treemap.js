// Folders and files as nested boxes, coloured by their share of duplicated lines.

const HEAT_STEPS = [0.1, 0.25, 0.5, 0.75];
const TITLE_HEIGHT = 18;
const LEAST_BOX_AREA = 150;

/** Boxes `[item, x, y, width, height]`, as square as can be (Bruls, Huizing and van Wijk, 2000). */
function squarified(items, x, y, width, height) {
  const boxes = [];
  let remaining = items.reduce((sum, item) => sum + item.size, 0);
  for (let begin = 0, end; begin < items.length; begin = end) {
    const [side, scale] = [Math.min(width, height), (width * height) / remaining];
    let [sum, worst] = [0, Infinity];
    for (end = begin; end < items.length; end++) {
      const squared = ((sum + items[end].size) ** 2 * scale) / side ** 2;
      const ratio = Math.max(items[begin].size / squared, squared / items[end].size);
      if (end > begin && ratio > worst) break;
      [sum, worst] = [sum + items[end].size, ratio];
    }
    const [depth, upright] = [(sum * scale) / side, width >= height];
    let along = 0;
    for (const item of items.slice(begin, end)) {
      const length = (side * item.size) / sum;
      boxes.push(
        upright ? [item, x, y + along, depth, length] : [item, x + along, y, length, depth],
      );
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
    remaining -= sum;
  }
  return boxes;
}

const shareOf = (node) => node.counted / (node.lines || 1);

function heatOf(node) {
  return node.counted ? 1 + HEAT_STEPS.filter((step) => shareOf(node) >= step).length : 0;
}

function percentOf(node, digits = 1) {
  const [percent, least] = [100 * shareOf(node), 10 ** -digits];
  return percent > 0 && percent < least ? `<${least}%` : `${percent.toFixed(digits)}%`;
}

const linesOf = (node) => `${number(node.counted)} of ${counted(node.lines, "line")}`;

class Treemap {
  constructor(open) {
    this.box = byId("treemap");
    this.items = new WeakMap();
    const itemAt = ({ target }) => this.items.get(target.closest(".cell"));
    const point = (event) => (byId("pointed").textContent = itemAt(event)?.label ?? this.label);
    for (const type of ["pointerover", "pointerleave", "focusin"])
      this.box.addEventListener(type, point);
    this.box.addEventListener("click", (event) => {
      const node = itemAt(event)?.node;
      if (!node) return;
      open(node);
      if (!this.box.contains(document.activeElement))
        this.box.firstChild?.focus({ preventScroll: true });
    });
    this.box.addEventListener("keydown", (event) => {
      const cells = [...this.box.children];
      const index = indexAfterKey(event.key, cells.indexOf(event.target), cells.length, 10);
      if (index === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      cells.forEach((cell, k) => (cell.tabIndex = k === index ? 0 : -1));
      cells[index].focus();
    });
    new ResizeObserver(() => this.draw()).observe(this.box);
  }

  /** Show a folder's contents, or a file among its neighbours. `meaning` says what is counted. */
  show(node, meaning, measure) {
    Object.assign(this, { chosen: node, meaning, measure });
    this.folder = pastLoneFolders(node.isFile ? node.parent : node);
    this.label = this.describe(pathOf(node) || "Everything", node);
    byId("pointed").textContent = this.label;
    this.draw();
  }

  describe(name, node) {
    return `${name}: ${linesOf(node)} ${this.meaning} (${percentOf(node)})`;
  }

  draw() {
    const { clientWidth, clientHeight } = this.box;
    if (!this.folder || !clientWidth) return;
    const cells = this.cells(this.folder, [0, 0, clientWidth, clientHeight], true);
    this.box.replaceChildren(...cells);
    const entry = this.box.querySelector(":scope > .chosen") ?? cells[0];
    if (entry) entry.tabIndex = 0;
  }

  /** A folder's children by size. Those too small to see become one item. */
  itemsOf(folder, area) {
    const { measure } = this;
    const least = (LEAST_BOX_AREA * folder[measure]) / area;
    const children = [...folder.children.values()].filter((child) => child[measure]);
    const small = children.filter((child) => child[measure] < least);
    const merged = new Set(small.length > 1 ? small : []);
    const items = children
      .filter((child) => !merged.has(child))
      .map((child) => {
        const node = pastLoneFolders(child);
        const name = pathOf(node).slice(pathOf(child).length - child.name.length);
        const label = this.describe(pathOf(node), node);
        return { node, name, label, heat: heatOf(node), size: node[measure] };
      });
    if (merged.size) {
      const total = (field) => small.reduce((sum, child) => sum + child[field], 0);
      const rest = { lines: total("lines"), counted: total("counted") };
      const name = `+${number(small.length)}`;
      const label = this.describe(`${number(small.length)} smaller in ./${pathOf(folder)}`, rest);
      items.push({
        node: folder,
        merged: true,
        name,
        label,
        heat: heatOf(rest),
        size: rest[measure],
      });
    }
    return items.sort((a, b) => b.size - a.size);
  }

  cells(folder, frame, outermost) {
    const boxes = squarified(this.itemsOf(folder, frame[2] * frame[3]), ...frame);
    return boxes.map(([item, x, y, width, height]) => {
      const isFolder = !item.merged && !item.node.isFile;
      const opened = isFolder && width > 56 && height > 2.5 * TITLE_HEIGHT;
      const inner = [2, TITLE_HEIGHT, width - 5, height - TITLE_HEIGHT - 3];
      const chosen = item.node === this.chosen && item.node.isFile;
      const attributes = {
        class: `cell ${opened ? "folder" : `heat${item.heat}`}${chosen ? " chosen" : ""}`,
        style: {
          left: `${x}px`,
          top: `${y}px`,
          width: `${width - 1}px`,
          height: `${height - 1}px`,
        },
        ...(outermost && { tabindex: -1, "aria-label": item.label }),
      };
      const named = width > 40 && height > TITLE_HEIGHT;
      const figure = isFolder && width > 70 && span("figure", percentOf(item.node, 0));
      const cell = element(
        outermost ? "button" : "span",
        attributes,
        named && span("title", span("symbol", item.name + (isFolder ? "/" : "")), figure),
        opened ? this.cells(item.node, inner, false) : [],
      );
      this.items.set(cell, item);
      return cell;
    });
  }
}
