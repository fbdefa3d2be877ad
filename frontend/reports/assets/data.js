// The report as objects: groups, their copies, and the tree of folders. `page_data.py` writes it.

const stored = JSON.parse(byId("index").textContent);
const severalBundles = stored.bundles.length > 1;

/** The objects of a table, whose first row names their fields. */
const records = ([fields, ...rows]) =>
  rows.map((row) => Object.fromEntries(fields.map((field, k) => [field, row[k]])));

// Of a node's lines, `duplicated` and `actionable` cover every group that was found, `held` those
// on this page, and `counted` whatever the map shows now.
const TOTALS = ["lines", "duplicated", "actionable"];
const NO_LINES = { lines: 0, duplicated: 0, actionable: 0, held: 0, counted: 0 };
const newNode = (name, parent) => ({ name, parent, children: new Map(), ...NO_LINES });
const root = newNode("", null);

/** The folders that a bundle's files lie under: its name among several, else where it is. */
function bundleFolders({ name, folder }) {
  if (severalBundles) return [name];
  return folder && !folder.startsWith("/") ? [folder.slice(0, -1)] : [];
}

/** A file is a leaf of the tree. */
const files = records(stored.files).map((file) => {
  const bundle = stored.bundles[file.bundle];
  let node = root;
  for (const name of [...bundleFolders(bundle), ...file.path.split("/")]) {
    if (!node.children.has(name)) node.children.set(name, newNode(name, node));
    node = node.children.get(name);
  }
  for (let holder = node; holder; holder = holder.parent)
    for (const total of TOTALS) holder[total] += file[total];
  return Object.assign(node, { bundle, pathInBundle: file.path, isFile: true });
});

const groups = records(stored.groups);
{
  const copies = records(stored.copies);
  for (const copy of copies)
    Object.assign(copy, { file: files[copy.file], lines: copy.end - copy.begin + 1 });
  let taken = 0;
  for (const [k, group] of groups.entries())
    Object.assign(group, { rank: k + 1, copies: copies.slice(taken, (taken += group.size)) });
}

function pathOf(node) {
  node.path ??= node.parent?.parent ? `${pathOf(node.parent)}/${node.name}` : node.name;
  return node.path;
}

function* nodesUnder(node) {
  yield node;
  for (const child of node.children.values()) yield* nodesUnder(child);
}

const nodesByPath = new Map([...nodesUnder(root)].map((node) => [pathOf(node), node]));
const placeOf = (copy) => `${pathOf(copy.file)}:${copy.begin}`;

/** A node's path, from the folder `base` on, which it must lie within. */
function placeName(node, base = root) {
  if (node === root) return "./";
  const bare = node.isFile || (severalBundles && node.parent === root);
  return pathOf(node).slice(pathOf(base).length - base.name.length) + (bare ? "" : "/");
}

function isWithin(node, folder) {
  while (node && node !== folder) node = node.parent;
  return node === folder;
}

/** The first node at or under this one that is not a folder with nothing but a folder in it. */
function pastLoneFolders(node) {
  const only = node.children.size === 1 && node.children.values().next().value;
  return only && !only.isFile ? pastLoneFolders(only) : node;
}

/** For each file, its lines that lie in these copies. One in several of them counts once. */
function* coveredLines(copies) {
  for (const [file, inFile] of Map.groupBy(copies, (copy) => copy.file)) {
    let [lines, reached] = [0, 0];
    for (const { begin, end } of inFile.sort((a, b) => a.begin - b.begin)) {
      lines += Math.max(0, end - Math.max(reached, begin - 1));
      reached = Math.max(reached, end);
    }
    yield [file, lines];
  }
}

/** Set a field of each node to its lines that lie in these groups. */
function countLines(field, someGroups) {
  for (const node of nodesByPath.values()) node[field] = 0;
  for (const [file, lines] of coveredLines(someGroups.flatMap((group) => group.copies)))
    for (let node = file; node; node = node.parent) node[field] += lines;
}

countLines("held", groups);

const unpackedBlocks = new Map();

async function unpack(block) {
  const bytes = Uint8Array.from(atob(byId(`block${block}`).textContent), (c) => c.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

async function packed([block, position]) {
  if (!unpackedBlocks.has(block)) unpackedBlocks.set(block, unpack(block));
  return (await unpackedBlocks.get(block))[position];
}
