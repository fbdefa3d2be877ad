// The report as objects: groups, their copies, and the tree of folders. `page_data.py` writes it.

const stored = JSON.parse(byId("index").textContent);
const severalBundles = stored.bundles.length > 1;

const newNode = (name, parent) => ({ name, parent, children: new Map(), lines: 0, duplicated: 0 });
const root = newNode("", null);

/** A file is a leaf of the tree. With several repositories, they are the root's folders. */
const files = stored.files.map(([bundleNumber, path, language, lines]) => {
  const bundle = stored.bundles[bundleNumber];
  let node = root;
  root.lines += lines;
  for (const name of [...(severalBundles ? [bundle] : []), ...path.split("/")]) {
    if (!node.children.has(name)) node.children.set(name, newNode(name, node));
    node = node.children.get(name);
    node.lines += lines;
  }
  return Object.assign(node, { bundle, language, isFile: true });
});

const unpackCopy = ([file, name, kind, begin, end, level, likeness, category, ...rest]) => {
  const [lexical, snippet, changes] = rest;
  const place = { file: files[file], name, kind, begin, end, lines: end - begin + 1 };
  return { ...place, level, likeness, category, lexical, snippet, changes };
};

const groups = stored.groups.map(([id, level, score, likeness, category, ...rest], k) => {
  const [saved, note, parts, copies] = rest;
  const group = { id, level, score, likeness, category, saved, note, parts, rank: k + 1 };
  return { ...group, copies: copies.map(unpackCopy) };
});

function pathOf(node) {
  node.path ??= node.parent?.parent ? `${pathOf(node.parent)}/${node.name}` : node.name;
  return node.path;
}

const placeOf = (copy) => `${pathOf(copy.file)}:${copy.begin}`;

function isWithin(node, folder) {
  while (node && node !== folder) node = node.parent;
  return node === folder;
}

/** The first node at or under this one that is not a folder with nothing but a folder in it. */
function pastLoneFolders(node) {
  const only = node.children.size === 1 && node.children.values().next().value;
  return only && !only.isFile ? pastLoneFolders(only) : node;
}

/** Set each node's `duplicated` to its lines that lie in these groups, each counted once. */
function countDuplicated(shownGroups) {
  const clear = (node) => {
    node.duplicated = 0;
    node.children.forEach(clear);
  };
  clear(root);
  const byFile = new Map();
  for (const copy of shownGroups.flatMap((group) => group.copies)) {
    if (!byFile.has(copy.file)) byFile.set(copy.file, []);
    byFile.get(copy.file).push(copy);
  }
  for (const [file, copies] of byFile) {
    let [lines, reached] = [0, 0];
    for (const { begin, end } of copies.sort((a, b) => a.begin - b.begin)) {
      lines += Math.max(0, end - Math.max(reached, begin - 1));
      reached = Math.max(reached, end);
    }
    for (let node = file; node; node = node.parent) node.duplicated += lines;
  }
}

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
