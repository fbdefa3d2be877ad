// One group: its copies, and the two of them that are compared.

const MEANINGS = {
  exact: "The copies are the same, byte for byte.",
  lexical: "The copies differ only in comments and layout.",
  canonical: "The copies are the same code under other names.",
  near: "The copies differ by small edits.",
  embedding: "A model finds the copies alike.",
};
const CHANGES_AT_FIRST = 6;

const levelBadge = ({ level, likeness }) => span(`badge ${level}`, likeness);
const categoryBadge = ({ category }) => category !== "source" && span("badge", category);

class GroupView {
  constructor() {
    this.list = new ListBox(byId("copies"), {
      rowRem: 1.875,
      render: (copy) => this.copyRow(copy),
      choose: (copy) => this.compare(this.left, copy),
      enter: () => this.comparison?.goTo(0),
    });
    byId("swap").addEventListener("click", () => this.swap());
    byId("next-change").addEventListener("click", () => this.comparison?.step(1));
  }

  /** Show a group, with a copy that `preferred` accepts in the comparison. */
  show(group, preferred) {
    const [first, ...others] = group.copies;
    const where = new Set(group.copies.map((copy) => copy.file)).size;
    this.group = group;
    this.left = undefined;
    byId("group-name").textContent = first.name;
    byId("group-badges").replaceChildren(levelBadge(group), categoryBadge(group) || "");
    byId("group-facts").textContent =
      `${number(group.copies.length)} copies of a ${first.kind} of ${counted(first.lines, "line")},` +
      ` in ${counted(where, "file")}. ${MEANINGS[group.level]}` +
      (group.note && ` ${group.note}`) +
      ` Merging saves about ${counted(group.saved.tokens, "token")}` +
      ` (${counted(group.saved.lines, "line")}).` +
      (group.parts && ` ${group.parts[0].toUpperCase()}${group.parts.slice(1)}`);
    const candidates = others.some(preferred) ? others.filter(preferred) : others;
    // The closest copy at the group's own level shows what varies, and is the easiest to read.
    const typical = candidates.filter((copy) => copy.level === group.level);
    typical.sort((a, b) => b.likeness.localeCompare(a.likeness));
    this.compare(first, typical[0] ?? candidates[0]);
  }

  copyRow(copy) {
    const first = copy === this.group.copies[0];
    return [
      span(copy === this.left ? "seat left" : "seat", copy === this.left && "left"),
      pathLabel(placeOf(copy)),
      span("symbol", copy.kind !== "file" && copy.name),
      categoryBadge(copy),
      span("size", counted(copy.lines, "line")),
      span("likeness", first ? span("muted", "reference") : levelBadge(copy)),
    ];
  }

  swap() {
    this.compare(this.right, this.left);
  }

  stepCopy(direction) {
    const copy = this.list.neighbour(direction);
    const next = copy === this.left ? this.list.neighbour(2 * direction) : copy;
    if (next) this.compare(this.left, next);
  }

  async compare(left, right) {
    const sameLeft = left === this.left;
    const turn = (this.turn = Symbol());
    Object.assign(this, { left, right });
    if (sameLeft) this.list.mark(right);
    else this.list.show(this.group.copies, right);
    byId("code").ariaBusy = "true";
    // The listed differences are each copy's from the first one.
    const listed = left === this.group.copies[0] && right.changes;
    const loading = [codeOf(left), codeOf(right), listed ? packed(listed) : [0, []]];
    const [leftCode, rightCode, changes] = await Promise.all(loading);
    if (turn !== this.turn) return;
    this.comparison = new Comparison(
      { copy: left, code: leftCode },
      { copy: right, code: rightCode },
    );
    byId("code").replaceChildren(this.comparison.table);
    byId("verdict").textContent = this.verdict();
    byId("next-change").hidden = byId("marks").hidden = !this.comparison.differing;
    this.listChanges(changes, CHANGES_AT_FIRST);
    byId("code").ariaBusy = "false";
  }

  verdict() {
    const { left, right, comparison } = this;
    if (left === right) return "This copy is on both sides: choose another";
    if (String(left.snippet) === String(right.snippet)) return "Identical";
    if (left.lexical === right.lexical) return "Only comments or layout differ";
    if (!comparison.differing) return "Only the nesting, or space within a literal, differs";
    return counted(comparison.differing, "line differs", "lines differ");
  }

  listChanges([total, changes], limit) {
    const items = changes.slice(0, limit).map(([kind, from, to, fromLine, line]) => {
      const onclick = () => this.comparison.goToLine(to ? 1 : 0, to ? line : fromLine);
      const label = from && to ? kind : to ? "added" : "removed";
      const sides = [
        from && span("from", from),
        from && to && span("muted", "→"),
        to && span("to", to),
      ];
      return element("button", { onclick }, span("muted", label), sides);
    });
    const more = `and ${number(total - items.length)} more`;
    const onclick = () => {
      this.listChanges([total, changes], changes.length);
      byId("changes").children[limit].firstChild.focus();
    };
    if (limit < changes.length) items.push(element("button", { class: "link", onclick }, more));
    else if (items.length < total) items.push(span("muted", more));
    byId("changes").replaceChildren(...items.map((item) => element("li", {}, item)));
  }
}
