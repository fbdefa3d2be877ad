// One group: its copies, and the two of them that are compared.

const MEANINGS = {
  exact: "The copies are the same, byte for byte.",
  lexical: "The copies differ only in comments and layout.",
  canonical: "The copies are the same code under other names.",
  near: "The copies differ by small edits.",
  embedding: "A model finds the copies alike.",
};
const [CHANGES_AT_FIRST, MISSING_AT_FIRST] = [6, 3];

const levelBadge = ({ level, likeness }) => span(`badge ${level}`, likeness);
const categoryBadge = ({ category }) => category !== "source" && span("badge", category);

const groupBadges = (group) => [
  group.lacks && span("badge exact", "lacks a statement"),
  group.routine && span("badge", `routine: ${group.routine}`),
  categoryBadge(group),
];

function groupFacts(group) {
  const [first] = group.copies;
  const where = new Set(group.copies.map((copy) => copy.file)).size;
  const sentences = [
    `${number(group.size)} copies of a ${first.kind} of ${counted(first.lines, "line")},`,
    `in ${counted(where, "file")}.`,
    MEANINGS[group.level],
    group.note,
    `Merging saves about ${counted(group.savedTokens, "token")}`,
    `(${counted(group.savedLines, "line")}).`,
    group.parts && group.parts[0].toUpperCase() + group.parts.slice(1),
  ];
  return sentences.filter(Boolean).join(" ");
}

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
    // The bar stays in sight, and the columns' heads stay just under it.
    const bar = byId("comparison-bar");
    const fit = () => byId("comparison").style.setProperty("--bar", `${bar.offsetHeight}px`);
    new ResizeObserver(fit).observe(bar);
  }

  async show(group, selection) {
    this.group = group;
    this.left = undefined;
    byId("group-name").textContent = group.copies[0].name;
    byId("group-badges").replaceChildren(span("badges", levelBadge(group), groupBadges(group)));
    byId("group-facts").textContent = groupFacts(group);
    const missing = group.copies.flatMap((copy) => copy.missing.map((each) => [copy, ...each]));
    const render = (found) => this.missingButton(...found);
    showFirst(byId("missing"), missing, { most: MISSING_AT_FIRST, render, noun: "statement" });
    const sides = selection.sidesOf(group);
    const names = sides.map((copy) => selection.definitionIn(copy));
    const side = names.findIndex(Boolean);
    if ((await this.compare(...sides)) && side >= 0)
      this.comparison.showDefinition(side, names[side]);
  }

  missingButton(copy, statement, line) {
    const [first, second] = this.group.copies;
    const onclick = async () => {
      if (await this.compare(first, copy === first ? second : copy))
        this.comparison.goToLine(copy === first ? 0 : 1, line);
    };
    const place = element("b", {}, `${pathOf(copy.file)}:${line}`);
    return element(
      "button",
      { onclick },
      place,
      ` ${this.group.lacks}: `,
      element("code", {}, statement),
    );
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

  /** Resolves to false if another comparison was asked for meanwhile. */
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
    const [leftCode, rightCode, [total, changes]] = await Promise.all(loading);
    if (turn !== this.turn) return false;
    this.comparison = new Comparison(
      { copy: left, code: leftCode },
      { copy: right, code: rightCode },
    );
    keepingFocus(
      () => this.list.box,
      () => this.draw(total, records(changes)),
    );
    byId("code").ariaBusy = "false";
    return true;
  }

  draw(total, changes) {
    const isReformatted = changes[0]?.kind === "formatting";
    byId("code").replaceChildren(this.comparison.table);
    byId("verdict").textContent = isReformatted ? "Formatting only" : this.verdict();
    byId("next-change").hidden = byId("marks").hidden = !this.comparison.differing;
    byId("changes").hidden = isReformatted || !total;
    const render = (change) => this.changeButton(change);
    showFirst(byId("changes"), changes, {
      most: CHANGES_AT_FIRST,
      render,
      noun: "difference",
      total,
    });
    showSilencing(this.group, this.right);
  }

  verdict() {
    const { left, right, comparison } = this;
    if (left === right) return "This copy is on both sides: choose another";
    if (String(left.snippet) === String(right.snippet)) return "Identical";
    if (left.lexical === right.lexical) return "Only comments or layout differ";
    if (!comparison.differing) return "Only space that has a meaning differs";
    return counted(comparison.differing, "line differs", "lines differ");
  }

  changeButton({ kind, from, to, whole, fromLine, line }) {
    const onclick = () => this.comparison.goToLine(to ? 1 : 0, to ? line : fromLine);
    const title = (whole ?? [from, to]).filter(Boolean).join("\n→ ");
    return element(
      "button",
      { onclick, title },
      span("muted", from && to ? kind : to ? "added" : "removed"),
      from && span("from", from),
      from && to && span("muted", "→"),
      to && span("to", to),
    );
  }
}
