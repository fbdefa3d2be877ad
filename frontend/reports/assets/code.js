// A copy's text as lines of pieces. A piece is a token, or one line of one, or what lies between.
// A token's depth counts the blocks around it that only indentation marks.

// In the order of `clonegraph.model.Role`, and then the two that `page_data.py` adds.
const ROLES = "syntax operator variable call member type literal layout name indent dedent".split(
  " ",
);
const NESTING = { layout: 0, indent: 1, dedent: -1 };
const BETWEEN_TOKENS = new Set(["space", "comment"]);

// Data formats come without tokens. Their copies have equal hashes, so this only colours them.
const DATA_COMMENTS = { xml: "<!--[^]*?-->", css: "/\\*[^]*?\\*/", yaml: "#.*", sql: "--.*" };
const DATA_PIECES = [
  ["member", `"[^"\\n]*"(?=:)|[\\w.-]+(?=:\\s|=)`],
  ["literal", `"(?:[^"\\\\\\n]|\\\\.)*"|\\d[\\w.]*`],
  ["type", "(?<=</?)[\\w:.-]+"],
  ["variable", "[\\p{L}\\w]+"],
  ["space", "\\s+"],
  ["operator", "[^]"],
];

function* dataPieces(text, language) {
  const comment = Object.hasOwn(DATA_COMMENTS, language) ? DATA_COMMENTS[language] : "(?!)";
  const kinds =
    language === "text" ? DATA_PIECES.slice(-3) : [["comment", comment], ...DATA_PIECES];
  const pattern = new RegExp(kinds.map(([, source]) => `(${source})`).join("|"), "gu");
  for (const found of text.matchAll(pattern)) {
    yield [found[0], kinds[found.indexOf(found[0], 1) - 1][0]];
  }
}

function* tokenPieces(text, steps, sizes, roles) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const slice = (begin, end) =>
    bytes.length === text.length
      ? text.slice(begin, end)
      : decoder.decode(bytes.subarray(begin, end));
  let [start, reached, depth] = [0, 0, 0];
  for (const [k, step] of steps.entries()) {
    start += step;
    const role = ROLES[roles[k]];
    if (reached) depth += NESTING[role] ?? 0; // not the block that the copy itself opens with
    if (role in NESTING || start < reached) continue;
    yield [slice(reached, start), "comment"];
    reached = start + sizes[k];
    yield [slice(start, reached), role, depth];
  }
  yield [slice(reached), "comment"];
}

function dedent(lines) {
  const indents = lines
    .filter((line) => line.some((piece) => piece.role !== "space"))
    .map(([first]) => first.text.match(/^[ \t]*/)[0]);
  let shared = indents[0] ?? "";
  for (const indent of indents) while (!indent.startsWith(shared)) shared = shared.slice(0, -1);
  for (const [first] of lines) {
    if (first?.text.startsWith(shared)) first.text = first.text.slice(shared.length);
  }
}

/** `{lines, tokens}`: the same pieces by line, and in one list without comments and space. */
async function codeOf(copy) {
  const [text, ...tokens] = await packed(copy.snippet);
  const pieces = tokens.length ? tokenPieces(text, ...tokens) : dataPieces(text, copy.language);
  const lines = [[]];
  for (const [whole, role, depth] of pieces) {
    for (const [k, part] of whole.split("\n").entries()) {
      if (k) lines.push([]);
      const line = lines.length - 1;
      if (part) lines[line].push({ text: part, role: part.trim() ? role : "space", line, depth });
    }
  }
  if (text.endsWith("\n")) lines.pop();
  dedent(lines);
  return { lines, tokens: lines.flat().filter((piece) => !BETWEEN_TOKENS.has(piece.role)) };
}

// Control characters and the marks that hide or reorder text are shown as escapes.
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]/g;
const escapeOf = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

const isKeyword = ({ text }) => /^[#@]?\w/.test(text);

function pieceNode({ text, role }) {
  const shown = text.replace(INVISIBLE, escapeOf);
  if (role === "syntax") return isKeyword({ text }) ? span("keyword", shown) : shown;
  if (role === "literal") return span(/^[-.]?\d[\w.+-]*$/.test(text) ? "number" : "string", shown);
  return ["space", "variable", "operator"].includes(role) ? shown : span(role, shown);
}
