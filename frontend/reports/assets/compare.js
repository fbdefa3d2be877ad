// Two copies side by side, with what differs marked and long equal stretches folded.

const CONTEXT_ROWS = 4;
const OPENING_ROWS = 40;
const LEAST_FOLDED = 12;
const ROWS_AT_ONCE = 400;
const MOST_PIECES_IN_LINE = 2000;
const MARK_TAGS = { removed: "del", added: "ins", changed: "mark", renamed: "mark" };

/** A line's nodes. Neighbouring tokens with one mark share it, with the space between them. */
function lineNodes(pieces) {
  const nodes = [];
  let open;
  for (const [k, piece] of pieces.slice(0, MOST_PIECES_IN_LINE).entries()) {
    const joins = piece.role === "space" && open?.className === pieces[k + 1]?.mark;
    const mark = piece.mark ?? (joins ? open?.className : undefined);
    if (!mark) open = undefined;
    else if (open?.className !== mark)
      nodes.push((open = element(MARK_TAGS[mark], { class: mark })));
    if (open) open.append(pieceNode(piece));
    else nodes.push(pieceNode(piece));
  }
  if (pieces.length > MOST_PIECES_IN_LINE) nodes.push(span("comment", " … (the line is cut here)"));
  return nodes;
}

/** A wrapped line goes on past its own indentation, by whole tab stops so that tabs hold. */
function hangingIndent([first]) {
  const indent = first?.text.match(/^\s*/)[0].replaceAll("\t", "    ").length ?? 0;
  const columns = 4 * Math.min(Math.floor(indent / 4) + 1, 4);
  return { paddingLeft: `${columns}ch`, textIndent: `-${columns}ch` };
}

function lineState(pieces) {
  if (!pieces) return "absent";
  const tokens = pieces.filter((piece) => !BETWEEN_TOKENS.has(piece.role));
  const marks = new Set(tokens.map((token) => token.mark));
  if (marks.size === 1 && (marks.has("removed") || marks.has("added"))) return tokens[0].mark;
  if (marks.has("changed") || marks.has("removed") || marks.has("added")) return "changed";
  return marks.has("renamed") ? "renamed" : "same";
}

/** Whether two lines lie at different depths of indented blocks. Marks the deeper one's indent. */
function markNesting(lines) {
  const [a, b] = lines.map((pieces) => pieces?.find((piece) => piece.depth !== undefined)?.depth);
  if (a === undefined || b === undefined || a === b) return false;
  const [indent] = lines[a > b ? 0 : 1];
  if (indent.role === "space") indent.mark = "changed";
  return true;
}

class Comparison {
  /** Each side is `{copy, code}`. */
  constructor(left, right) {
    this.sides = [left, right];
    const equal = left.copy.lexical === right.copy.lexical;
    this.rows = alignedRows(left.code, right.code, equal).map((lines) => {
      const pieces = lines.map((line, side) => this.sides[side].code.lines[line]);
      const states = !equal && markNesting(pieces) ? ["changed", "changed"] : pieces.map(lineState);
      return {
        lines,
        states,
        differs: states.some((state) => state !== "same" && state !== "absent"),
      };
    });
    this.differing = this.rows.filter((row) => row.differs).length;
    this.cursor = -1;
    this.unfoldDifferences();
    this.body = element("tbody");
    this.draw();
    const columns = ["gutter", "", "gutter", ""].map((name) => element("col", { class: name }));
    const heads = this.sides.map(({ copy }, side) =>
      element(
        "th",
        { colspan: 2, scope: "colgroup" },
        element("div", {}, pathLabel(placeOf(copy)), pathActions(copy, side ? "right" : "left")),
      ),
    );
    const head = element("thead", {}, element("tr", {}, heads));
    this.table = element("table", {}, element("colgroup", {}, columns), head, this.body);
    // Dragging then selects one side only, so that copying gives its code.
    this.table.addEventListener("pointerdown", ({ target }) => {
      this.table.dataset.selecting = target.closest(".right") ? "right" : "left";
    });
  }

  unfold(begin, end) {
    for (const row of this.rows.slice(Math.max(begin, 0), end)) row.shown = true;
  }

  unfoldDifferences() {
    let reached = OPENING_ROWS;
    this.unfold(0, reached);
    for (let k = 0, budget = ROWS_AT_ONCE; k <= this.rows.length && budget > 0; k++) {
      const atEnd = k === this.rows.length;
      if (!atEnd && !this.rows[k].differs) continue;
      const far = k - reached >= LEAST_FOLDED + CONTEXT_ROWS;
      if (atEnd && far) break;
      const begin = far ? k - CONTEXT_ROWS : reached;
      reached = Math.max(reached, k + CONTEXT_ROWS + 1);
      budget -= reached - begin;
      this.unfold(begin, reached);
    }
  }

  draw() {
    const nodes = document.createDocumentFragment();
    for (let k = 0; k < this.rows.length;) {
      const begin = k;
      while (k < this.rows.length && !this.rows[k].shown) k++;
      nodes.append(k > begin ? this.foldNode(begin, k) : this.rowNode(this.rows[k++]));
    }
    this.body.replaceChildren(nodes);
  }

  rowNode(row) {
    const cells = (line, side) => {
      const { copy, code } = this.sides[side];
      const classes = `${side ? "right" : "left"} ${row.states[side]}`;
      const pieces = code.lines[line] ?? [];
      return [
        element("td", { class: `line ${classes}` }, line >= 0 && String(copy.begin + line)),
        element(
          "td",
          { class: `text ${classes}`, style: hangingIndent(pieces) },
          lineNodes(pieces),
        ),
      ];
    };
    const attributes = { tabindex: -1, class: row.differs ? "differs" : "equal" };
    return (row.node ??= element("tr", attributes, row.lines.flatMap(cells)));
  }

  foldNode(begin, end) {
    const equal = !this.rows.slice(begin, end).some((row) => row.differs);
    const size = Math.min(end - begin, ROWS_AT_ONCE);
    const lines = counted(end - begin, equal ? "matching line" : "more line");
    const label = size < end - begin ? `Show ${size} of ${lines}` : `Show ${lines}`;
    const onclick = () => {
      this.unfold(begin, begin + size);
      this.draw();
      this.rows[begin].node.focus({ preventScroll: true });
    };
    const cell = element("td", { colspan: 4 }, element("button", { onclick }, label));
    return element("tr", { class: "fold" }, cell);
  }

  /** Scroll to a row, unfolding it if need be. */
  reveal(index) {
    this.cursor = index;
    if (!this.rows[index].shown) {
      this.unfold(index - CONTEXT_ROWS, index + OPENING_ROWS);
      this.draw();
    }
    this.rows[index].node.scrollIntoView({ block: "center" });
    return this.rows[index].node;
  }

  goTo(index) {
    if (index >= 0) this.reveal(index).focus({ preventScroll: true });
  }

  /** Show where a name is defined. The focus stays in the list or the search. */
  showDefinition(side, name) {
    const { tokens } = this.sides[side].code;
    const token = tokens.find(({ role, text }) => role === "name" && text === name);
    if (!token) return;
    this.reveal(this.rows.findIndex((row) => row.lines[side] === token.line)).classList.add(
      "found",
    );
  }

  goToLine(side, line) {
    const { begin } = this.sides[side].copy;
    this.goTo(this.rows.findIndex((row) => row.lines[side] === line - begin));
  }

  /** Go to the next or previous stretch of differing rows, round the ends. */
  step(direction) {
    const opens = (row, k) => row.differs && !this.rows[k - 1]?.differs;
    const stops = this.rows.flatMap((row, k) => (opens(row, k) ? [k] : []));
    if (direction < 0) stops.reverse();
    this.goTo(stops.find((k) => (k - this.cursor) * direction > 0) ?? stops[0] ?? -1);
  }
}
