// Which places hold copies of each other's code. A place is a repository, a folder or a file.

const MOST_PLACES = 12;
// A group in thousands of places would make millions of links.
const MOST_LINKED_PLACES = 60;

/** The nodes with clones under a folder, but for folders that only wrap one other. */
function* withClones(folder) {
  for (const child of folder.children.values()) {
    if (!child.held) continue;
    const inside = [...withClones(child)];
    if (!inside.some((node) => !node.isFile && node.held === child.held)) yield child;
    yield* inside;
  }
}

/** Repositories, else the folders with most clones, else, if few, files too. No filter changes
 *  them, so a chosen pair keeps its meaning. */
function placesIn(folder) {
  const children = [...folder.children.values()].filter((child) => child.held);
  if (folder === root && severalBundles && children.length > 1) return children;
  const nodes = [...withClones(folder)].sort((a, b) => b.held - a.held);
  const folders = nodes.filter((node) => !node.isFile);
  return [folder, ...(folders.length > 1 ? folders.slice(0, MOST_PLACES) : nodes)];
}

/** The nearest place that holds a file. Outside `folder`, that is its largest folder apart from it. */
function placeHolding(file, places, folder) {
  const inside = isWithin(file, folder);
  let node = file;
  while (!(inside ? places.has(node) : isWithin(folder, node.parent))) node = node.parent;
  return node;
}

/** A function that gives a group's copies by place, as seen from a folder. */
function sorterByPlace(folder) {
  const places = new Set(placesIn(folder));
  return (group) => Map.groupBy(group.copies, (copy) => placeHolding(copy.file, places, folder));
}

/** Whether copies, by place, join two places. One place is joined to itself by two copies. */
const joins = (byPlace, { a, b }) =>
  a === b ? byPlace.get(a)?.length > 1 : byPlace.has(a) && byPlace.has(b);

/** The lines that a link's groups cover on its smaller side. Nested groups count once. */
function sharedLines({ a, b, groups: linked }) {
  const linesIn = (place) => {
    const covered = coveredLines(linked.flatMap((byPlace) => byPlace.get(place)));
    return [...covered].reduce((sum, [, lines]) => sum + lines, 0);
  };
  return a === b ? linesIn(a) : Math.min(linesIn(a), linesIn(b));
}

/** Links `{a, b, lines, groups}`, heaviest first, and those within one place last. */
function linksOf(shownGroups, folder) {
  const sorted = shownGroups.map(sorterByPlace(folder));
  const places = [...new Set(sorted.flatMap((byPlace) => [...byPlace.keys()]))];
  places.sort((a, b) => b.held - a.held);
  const ranks = new Map(places.slice(0, MOST_LINKED_PLACES).map((place, k) => [place, k]));
  const found = new Map();
  for (const byPlace of sorted) {
    const held = [...byPlace.keys()].filter((place) => ranks.has(place));
    for (const a of held) {
      for (const b of held) {
        const isHere = isWithin(a, folder) || isWithin(b, folder);
        if (ranks.get(a) > ranks.get(b) || !isHere || !joins(byPlace, { a, b })) continue;
        const key = ranks.get(a) * ranks.size + ranks.get(b);
        if (!found.has(key)) found.set(key, { a, b, groups: [] });
        found.get(key).groups.push(byPlace);
      }
    }
  }
  const links = [...found.values()].map((link) => ({ ...link, lines: sharedLines(link) }));
  links.sort((x, y) => (x.a === x.b) - (y.a === y.b) || y.lines - x.lines);
  return { links, placesLeftOut: places.length - ranks.size };
}

const linkName = ({ a, b }) =>
  a === b ? `within ${placeName(a)}` : `${placeName(a)} ↔ ${placeName(b)}`;
