// The overview: the map, the ranked folders and the links, for the groups that are chosen.

const FOLDERS_AT_FIRST = 6;
const COUNTS = { actionable: "worth acting on", duplicated: "duplicated" };

const treemap = new Treemap((node) => choose(inFolder(node)));

/** Set each node's `counted`, and say what that counts. */
function countForMap({ isFiltered, matching, choices }) {
  if (isFiltered) {
    countLines("counted", matching);
    return `in the matching groups${stored.leftOut ? " of this page" : ""}`;
  }
  const field = choices.count || !root.actionable ? "duplicated" : "actionable";
  for (const node of nodesByPath.values()) node.counted = node[field];
  return COUNTS[field];
}

function crumbs(node) {
  const crumb = viewLink(inFolder(node), { class: "link" }, node.name || "All");
  return node.parent ? [...crumbs(node.parent), span("muted", "/"), crumb] : [crumb];
}

function showRanking(folder) {
  const nodes = [...folder.children.values()].filter((node) => node.counted).map(pastLoneFolders);
  nodes.sort((a, b) => b.counted - a.counted);
  const render = (node) =>
    viewLink(
      inFolder(node),
      { class: "row" },
      span("ends", pathLabel(placeName(node))),
      span("size", linesOf(node)),
      span("figure", percentOf(node)),
      element("span", {
        class: "meter within",
        style: { width: `${(100 * node.counted) / nodes[0].counted}%` },
      }),
    );
  showFirst(byId("folders"), nodes, { most: FOLDERS_AT_FIRST, render, noun: "place" });
}

function showOverview(selection) {
  const { folder, choices } = selection;
  byId("count").hidden = selection.isFiltered || !root.actionable;
  treemap.show(folder, countForMap(selection), choices.area ? "counted" : "lines");
  byId("crumbs").replaceChildren(...crumbs(folder.isFile ? folder : treemap.folder));
  showRanking(treemap.folder);
  showSharing(selection.inFolder, folder);
}
