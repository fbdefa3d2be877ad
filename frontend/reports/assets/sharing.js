// Which folders or repositories hold copies of each other's code: an arc diagram and a list.

const MOST_PLACES = 12;
const [MOST_LINKS, LEAST_LINKS_WITHIN] = [10, 3];
const [ARC_HEIGHT, ARC_AXIS, ARC_REACH, ARC_LABEL] = [324, 250, 170, 33];

/** The nodes with clones under a folder, but for folders that only wrap one other. */
function* withClones(folder) {
  for (const child of folder.children.values()) {
    if (!child.duplicated) continue;
    const inside = [...withClones(child)];
    if (!inside.some((node) => !node.isFile && node.duplicated === child.duplicated)) yield child;
    yield* inside;
  }
}

/** What to compare: repositories, else the folders with most clones, else, if few, files too. */
function placesIn(folder) {
  const children = [...folder.children.values()].filter((child) => child.duplicated);
  if (folder === root && severalBundles && children.length > 1) return children;
  const nodes = [...withClones(folder)].sort((a, b) => b.duplicated - a.duplicated);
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

/** For each place with a copy of a group: its longest copy's lines, and whether it has several. */
function tallyOf(group, places, folder) {
  const tally = new Map();
  for (const { file, lines } of group.copies) {
    const place = placeHolding(file, places, folder);
    const seen = tally.get(place);
    tally.set(place, { lines: Math.max(lines, seen?.lines ?? 0), repeated: Boolean(seen) });
  }
  return tally;
}

/** Links `{a, b, lines, groups}`, heaviest first. A link from a place to itself is its own clones. */
function linksOf(shownGroups, folder) {
  const places = new Set(placesIn(folder));
  const tallies = shownGroups.map((group) => tallyOf(group, places, folder));
  const weights = new Map();
  for (const tally of tallies) {
    for (const [place, { lines }] of tally) weights.set(place, (weights.get(place) ?? 0) + lines);
  }
  // A group in thousands of places would make millions of links, so only the heaviest take part.
  const heaviest = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
  const ranks = new Map(heaviest.slice(0, 5 * MOST_PLACES).map((place, k) => [place, k]));
  const links = new Map();
  for (const [k, tally] of tallies.entries()) {
    const held = [...tally.keys()].filter((place) => ranks.has(place));
    for (const a of held) {
      for (const b of held) {
        const counts = a === b ? tally.get(a).repeated : ranks.get(a) < ranks.get(b);
        if (!counts || !(places.has(a) || places.has(b))) continue;
        const key = ranks.get(a) * ranks.size + ranks.get(b);
        if (!links.has(key)) links.set(key, { a, b, lines: 0, groups: new Set() });
        links.get(key).lines += Math.min(tally.get(a).lines, tally.get(b).lines);
        links.get(key).groups.add(shownGroups[k]);
      }
    }
  }
  return [...links.values()].sort((x, y) => y.lines - x.lines);
}

/** A place's path, from the folder `base` on, which it must lie within. */
function placeName(node, base = root) {
  if (node === root) return "./";
  const bare = node.isFile || (severalBundles && node.parent === root);
  return pathOf(node).slice(pathOf(base).length - base.name.length) + (bare ? "" : "/");
}

const linkName = ({ a, b }) =>
  a === b ? `within ${placeName(a)}` : `${placeName(a)} ↔ ${placeName(b)}`;

function arcDiagram(links, listed, base, choose) {
  const places = [...new Set([...listed, ...links].flatMap(({ a, b }) => [a, b]))].slice(
    0,
    MOST_PLACES,
  );
  places.sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1));
  const row = Math.min(52, ARC_HEIGHT / places.length);
  const height = (place) => (places.indexOf(place) + 0.5) * row;
  const drawn = links.filter(({ a, b }) => places.includes(a) && places.includes(b));
  const thickest = clamp(160 / drawn.length, 2, 11);
  const marks = drawn.map((link) => {
    const [from, to, weight] = [
      height(link.a),
      height(link.b),
      Math.sqrt(link.lines / links[0].lines),
    ];
    const reach = ARC_REACH * (0.15 + (0.8 * Math.abs(to - from)) / (places.length * row));
    const curve = `M${ARC_AXIS} ${from}A${reach} ${Math.abs(to - from) / 2} 0 0 ${+(to > from)} ${ARC_AXIS} ${to}`;
    const [tag, geometry] =
      link.a === link.b
        ? ["circle", { cx: ARC_AXIS, cy: from, r: 5 + 7 * weight }]
        : ["path", { d: curve, "stroke-width": 1 + thickest * weight }];
    const title = shape("title", {}, `${linkName(link)}: ${counted(link.lines, "line")}`);
    return (link.mark = shape(
      tag,
      { ...geometry, class: "arc", onclick: () => choose(link) },
      title,
    ));
  });
  const labels = places.flatMap((place) => {
    const name = placeName(place, base);
    const shown = name.length > ARC_LABEL ? `…${name.slice(1 - ARC_LABEL)}` : name;
    return [
      shape("circle", { cx: ARC_AXIS, cy: height(place), r: 3, class: "dot" }),
      shape("text", { x: ARC_AXIS - 18, y: height(place) + 4 }, shown, shape("title", {}, name)),
    ];
  });
  const frame = {
    viewBox: `0 0 ${ARC_AXIS + ARC_REACH} ${places.length * row}`,
    role: "img",
    "aria-label": "Arcs join the places that share code. The list beside it has the figures.",
  };
  return shape("svg", frame, marks, labels);
}

function linkItem(link, most, base, choose) {
  const light = (on) => () => link.mark?.classList.toggle("lit", on);
  const attributes = {
    title: linkName(link),
    onclick: () => choose(link),
    onpointerenter: light(true),
    onpointerleave: light(false),
    onfocus: light(true),
    onblur: light(false),
  };
  const ends =
    link.a === link.b
      ? [span("muted", "within")]
      : [pathLabel(placeName(link.a, base)), span("muted", "↔")];
  const button = element(
    "button",
    attributes,
    span("ends", ends, pathLabel(placeName(link.b, base))),
    span("size", `${counted(link.lines, "line")}, ${counted(link.groups.size, "group")}`),
    element("span", {
      class: link.a === link.b ? "meter within" : "meter",
      style: { width: `${(100 * link.lines) / most}%` },
    }),
  );
  return element("li", {}, button);
}

function showSharing(shownGroups, folder, choose) {
  const links = linksOf(shownGroups, folder);
  byId("sharing").hidden = !links.length;
  const within = links.filter(({ a, b }) => a === b);
  const room = MOST_LINKS - Math.min(within.length, LEAST_LINKS_WITHIN);
  const between = links.filter(({ a, b }) => a !== b).slice(0, room);
  const listed = [...between, ...within].slice(0, MOST_LINKS);
  let base = links[0]?.a;
  for (const { a, b } of links) while (!isWithin(a, base) || !isWithin(b, base)) base = base.parent;
  byId("arcs").replaceChildren(arcDiagram(links, listed, base, choose));
  byId("links").replaceChildren(
    ...listed.map((link) => linkItem(link, links[0].lines, base, choose)),
  );
}
