// Aligning two copies: first their tokens, then, by those, their lines.

const MOST_CELLS = 2_000_000;
const ANCHOR_TOKENS = 8;
// A gap costs more inside a line, so that an added statement is marked whole.
const [GAP_AT_LINE_START, GAP_IN_LINE] = [1, 5];
const IMPOSSIBLE = -1e9;
const PUNCTUATION = -1;
// Equal names say more about which lines belong together than equal keywords or operators do.
const TELLING = new Set(["variable", "call", "member"].map((role) => ROLES.indexOf(role)));

const isName = (token) => token.role === "variable" || token.role === "name";

/** Tokens as numbers: one for the text, one for the kind that may stand in for it. */
function numbered(tokens, ids) {
  const idOf = (text) => ids.get(text) ?? ids.set(text, ids.size).get(text);
  const kindOf = (token) => {
    if (token.role === "syntax") return isKeyword(token) ? ROLES.length : PUNCTUATION;
    return ROLES.indexOf(isName(token) ? "variable" : token.role);
  };
  return {
    texts: Int32Array.from(tokens, (token) => idOf(token.text)),
    kinds: Int8Array.from(tokens, kindOf),
    gaps: Int8Array.from([...tokens, {}], (token, k) =>
      token.line === tokens[k - 1]?.line ? GAP_IN_LINE : GAP_AT_LINE_START,
    ),
  };
}

function pairScore(a, i, b, j) {
  const punctuation = a.kinds[i] === PUNCTUATION || b.kinds[j] === PUNCTUATION;
  if (a.texts[i] === b.texts[j]) return punctuation ? 3 : TELLING.has(a.kinds[i]) ? 7 : 4;
  if (punctuation) return -4;
  return a.kinds[i] === b.kinds[j] ? 1 : -1;
}

/** The best global alignment with a cost for each gap (Gotoh, 1982). Appends index pairs. */
function alignExactly(a, b, [i0, i1, j0, j1], pairs) {
  const [PAIR, SKIP_A, SKIP_B, LONGER_A, LONGER_B] = [0, 1, 2, 4, 8];
  const width = j1 - j0 + 1;
  const moves = new Uint8Array((i1 - i0 + 1) * width);
  const best = new Int32Array(width).fill(-b.gaps[j0], 1);
  const skippingA = new Int32Array(width).fill(IMPOSSIBLE);
  for (let i = i0; i < i1; i++) {
    let [diagonal, skippingB] = [best[0], IMPOSSIBLE];
    best[0] = -a.gaps[i0];
    for (let k = 1, j = j0; j < j1; j++, k++) {
      let move = PAIR;
      if (skippingA[k] >= best[k] - a.gaps[i]) move |= LONGER_A;
      else skippingA[k] = best[k] - a.gaps[i];
      if (skippingB >= best[k - 1] - b.gaps[j]) move |= LONGER_B;
      else skippingB = best[k - 1] - b.gaps[j];
      const paired = diagonal + pairScore(a, i, b, j);
      diagonal = best[k];
      best[k] = Math.max(paired, skippingA[k], skippingB);
      if (paired < best[k]) move |= skippingA[k] === best[k] ? SKIP_A : SKIP_B;
      moves[(i - i0 + 1) * width + k] = move;
    }
  }
  const found = [];
  for (let i = i1, j = j1, gap = PAIR; i > i0 && j > j0;) {
    const move = moves[(i - i0) * width + j - j0];
    const step = gap || move & (SKIP_A | SKIP_B);
    if (step !== SKIP_B) i--;
    if (step !== SKIP_A) j--;
    if (step === PAIR) found.push([i, j]);
    gap = move & (step === SKIP_A ? LONGER_A : LONGER_B) ? step : PAIR;
  }
  while (found.length) pairs.push(found.pop());
}

/** For each run of tokens in a range, where it starts, or -1 if it occurs twice. */
function runStarts({ texts }, begin, end) {
  const starts = new Map();
  for (let k = begin; k + ANCHOR_TOKENS <= end; k++) {
    let hash = 0;
    for (let n = 0; n < ANCHOR_TOKENS; n++) hash = Math.imul(hash ^ texts[k + n], 0x01000193);
    starts.set(hash, starts.has(hash) ? -1 : k);
  }
  return starts;
}

/** Where to cut two long ranges: at a run that each has once, else in their middles. */
function cutPoint(a, b, [i0, i1, j0, j1]) {
  const inB = runStarts(b, j0, j1);
  const anchors = [...runStarts(a, i0, i1)]
    .map(([hash, i]) => [i, inB.get(hash)])
    .filter(([i, j]) => i > i0 && j > j0);
  // The median shift of the middle ones passes over a stray anchor in moved code.
  const middle = anchors.slice(Math.max(0, (anchors.length >> 1) - 50)).slice(0, 100);
  middle.sort(([i, j], [k, l]) => i - j - (k - l));
  return middle[middle.length >> 1] ?? [(i0 + i1) >> 1, (j0 + j1) >> 1];
}

function alignRange(a, b, range, pairs) {
  const [i0, i1, j0, j1] = range;
  const inStep = (kind, k) => pairScore(a, i0 + k, b, j0 + k) > 0;
  if (i1 - i0 === j1 - j0 && a.kinds.subarray(i0, i1).every(inStep)) {
    for (let k = 0; k < i1 - i0; k++) pairs.push([i0 + k, j0 + k]);
  } else if ((i1 - i0) * (j1 - j0) <= MOST_CELLS) {
    alignExactly(a, b, range, pairs);
  } else {
    const [i, j] = cutPoint(a, b, range);
    alignRange(a, b, [i0, i, j0, j], pairs);
    alignRange(a, b, [i, i1, j, j1], pairs);
  }
}

/** The tokens that stand for each other, in order. */
function pairTokens(left, right) {
  const [ids, pairs] = [new Map(), []];
  alignRange(numbered(left, ids), numbered(right, ids), [0, left.length, 0, right.length], pairs);
  return pairs.map(([i, j]) => [left[i], right[j]]);
}

function markTokens(left, right, pairs) {
  for (const token of left) token.mark = "removed";
  for (const token of right) token.mark = "added";
  for (const [a, b] of pairs) {
    const differing = isName(a) && isName(b) ? "renamed" : "changed";
    a.mark = b.mark = a.text === b.text ? undefined : differing;
  }
}

/** The line pairs that share most tokens, each line in at most one. */
function pairLines(tokenPairs) {
  const links = [];
  for (const [{ line: a }, { line: b }] of tokenPairs) {
    if (links.at(-1)?.a !== a || links.at(-1).b !== b) links.push({ a, b, weight: 0 });
    links.at(-1).weight++;
  }
  // Links are in order on both sides, so those that may precede one are a prefix.
  let [passed, before, last] = [0, undefined, undefined];
  const heavier = (x, y) => (x?.weight >= y.weight ? x : y);
  for (const link of links) {
    while (links[passed].a < link.a && links[passed].b < link.b)
      before = heavier(before, links[passed++]);
    link.before = before;
    link.weight += before?.weight ?? 0;
    last = heavier(last, link);
  }
  const chain = [];
  for (let link = last; link; link = link.before) chain.push([link.a, link.b]);
  return chain.reverse();
}

/** Rows of `[left line, right line]`, undefined where a side has none. Marks the tokens too. */
function alignedRows(left, right, lexicallyEqual) {
  const pairs = pairTokens(left.tokens, right.tokens);
  if (!lexicallyEqual) markTokens(left.tokens, right.tokens, pairs);
  const rows = [];
  let [i, j] = [0, 0];
  const fillTo = (a, b) => {
    while (i < a || j < b) rows.push([i < a ? i++ : undefined, j < b ? j++ : undefined]);
  };
  for (const [a, b] of pairLines(pairs)) {
    fillTo(a, b);
    rows.push([i++, j++]);
  }
  fillTo(left.lines.length, right.lines.length);
  return rows;
}
