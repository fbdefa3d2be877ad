// The links between places as an arc diagram, and as a list.

const [ARC_HEIGHT, ARC_AXIS, ARC_REACH, ARC_LABEL] = [324, 250, 170, 33];
const LINKS_AT_FIRST = 15;

const placesOf = (links) => [...new Set(links.flatMap(({ a, b }) => [a, b]))];
const mostLines = (links) => Math.max(...links.map((link) => link.lines));

function arcDiagram(links, base) {
  const places = placesOf(links).slice(0, MOST_PLACES);
  places.sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1));
  const row = Math.min(52, ARC_HEIGHT / places.length);
  const height = (place) => (places.indexOf(place) + 0.5) * row;
  const drawn = links.filter(({ a, b }) => places.includes(a) && places.includes(b));
  const most = mostLines(links);
  const thickest = clamp(160 / drawn.length, 2, 11);
  const marks = drawn.map((link) => {
    const [from, to, weight] = [height(link.a), height(link.b), Math.sqrt(link.lines / most)];
    const reach = ARC_REACH * (0.15 + (0.8 * Math.abs(to - from)) / (places.length * row));
    const curve = `M${ARC_AXIS} ${from}A${reach} ${Math.abs(to - from) / 2} 0 0 ${+(to > from)} ${ARC_AXIS} ${to}`;
    const [tag, geometry] =
      link.a === link.b
        ? ["circle", { cx: ARC_AXIS, cy: from, r: 5 + 7 * weight }]
        : ["path", { d: curve, "stroke-width": 1 + thickest * weight }];
    const title = shape("title", {}, `${linkName(link)}: ${counted(link.lines, "line")}`);
    return (link.mark = shape(
      tag,
      { ...geometry, class: "arc", onclick: () => choose(inPair(link)) },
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

function linkItem(link, most, base) {
  const light = (on) => () => link.mark?.classList.toggle("lit", on);
  const attributes = {
    title: linkName(link),
    class: "row",
    onpointerenter: light(true),
    onpointerleave: light(false),
    onfocus: light(true),
    onblur: light(false),
  };
  const ends =
    link.a === link.b
      ? [span("muted", "within")]
      : [pathLabel(placeName(link.a, base)), span("muted", "↔")];
  return viewLink(
    inPair(link),
    attributes,
    span("ends", ends, pathLabel(placeName(link.b, base))),
    span("size", `${counted(link.lines, "line")}, ${counted(link.groups.length, "group")}`),
    element("span", {
      class: link.a === link.b ? "meter within" : "meter",
      style: { width: `${(100 * link.lines) / most}%` },
    }),
  );
}

function showSharing(shownGroups, folder) {
  const { links, placesLeftOut } = linksOf(shownGroups, folder);
  byId("sharing").hidden = !links.length;
  if (!links.length) return;
  let base = links[0].a;
  for (const place of placesOf(links)) while (!isWithin(place, base)) base = base.parent;
  byId("arcs").replaceChildren(arcDiagram(links, base));
  const most = mostLines(links);
  const render = (link) => linkItem(link, most, base);
  showFirst(byId("links"), links, { most: LINKS_AT_FIRST, render, noun: "link" });
  const undrawn = placesOf(links).length - MOST_PLACES;
  byId("sharing-note").textContent = [
    undrawn > 0 && `The diagram leaves out ${counted(undrawn, "place")} that the list has.`,
    placesLeftOut && `The list leaves out the ${counted(placesLeftOut, "place")} with least code.`,
  ]
    .filter(Boolean)
    .join(" ");
}
