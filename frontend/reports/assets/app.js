// Filters, the list of groups, the address of a group, the theme and the keys.

const ORDERS = {
  rank: (group) => group.rank,
  copies: (group) => -group.copies.length,
  lines: (group) => -group.copies[0].lines,
  score: (group) => Object.keys(MEANINGS).indexOf(group.level) + 1 - group.score,
};
const FILTERS = {
  level: (group) => [group.level],
  language: (group) => group.copies.map((copy) => copy.file.language),
  repository: (group) => group.copies.map((copy) => copy.file.bundle),
  category: (group) => [group.category],
};

const state = { folder: root, link: undefined, group: undefined, matching: groups, stale: true };
const groupView = new GroupView();
const treemap = new Treemap((node) => narrow({ folder: node, link: undefined }));
const groupList = new ListBox(byId("groups"), {
  rowRem: 4.25,
  render: groupRow,
  choose: goTo,
  enter: (group) => {
    goTo(group);
    byId("group-name").focus();
  },
});

function groupRow(group) {
  const [first] = group.copies;
  const saved = counted(group.saved.tokens, "token");
  const facts = `${number(group.copies.length)} copies, saves ${saved}`;
  return [
    span("rank", number(group.rank)),
    span("symbol", first.name),
    levelBadge(group),
    pathLabel(placeOf(first)),
    span("facts", facts),
    categoryBadge(group),
  ];
}

const searchText = (copy) => (copy.searchText ??= `${copy.name} ${placeOf(copy)}`.toLowerCase());
const searchWords = () => byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);

function matchingGroups() {
  const words = searchWords();
  const chosen = Object.entries(FILTERS).filter(([id]) => byId(id).value);
  const tests = chosen.map(([id, valuesOf]) => {
    const { value } = byId(id);
    return (group) => valuesOf(group).includes(value);
  });
  for (const word of words) {
    tests.push(
      (group) => group.id === word || group.copies.some((c) => searchText(c).includes(word)),
    );
  }
  return groups.filter((group) => tests.every((test) => test(group)));
}

/** Whether a copy is one that the filters ask for, to open it among many. */
function isSought(copy) {
  const repository = byId("repository").value;
  return (
    searchWords().every((word) => searchText(copy).includes(word)) &&
    (!repository || copy.file.bundle === repository) &&
    isWithin(copy.file, state.folder) &&
    (!state.link || [state.link.a, state.link.b].some((place) => isWithin(copy.file, place)))
  );
}

const inFolder = (group) => group.copies.some((copy) => isWithin(copy.file, state.folder));

function narrow(change) {
  Object.assign(state, change);
  state.matching = matchingGroups();
  state.stale = true;
  const key = ORDERS[byId("order").value];
  const listed = state.matching.filter(
    (group) => inFolder(group) && (state.link?.groups.has(group) ?? true),
  );
  groupList.show(
    listed.sort((a, b) => key(a) - key(b)),
    state.group,
  );
  const all = counted(groups.length, "group");
  const filtered = listed.length < groups.length;
  byId("tally").textContent = filtered ? `${number(listed.length)} of ${all}` : all;
  byId("reset").hidden = !filtered;
  byId("scopes").replaceChildren(
    state.folder === root ? "" : scopeChip(`in ${placeName(state.folder)}`, { folder: root }),
    state.link ? scopeChip(linkName(state.link), { link: undefined }) : "",
  );
  refresh();
}

function scopeChip(label, undoing) {
  const onclick = () => {
    narrow(undoing);
    groupList.box.focus();
  };
  const attributes = { onclick, "aria-label": `Remove the filter: ${label}` };
  return element("button", attributes, pathLabel(label), span("muted", "×"));
}

function crumbs(node) {
  const onclick = () => {
    narrow({ folder: node, link: undefined });
    byId("crumbs").lastChild.focus();
  };
  const crumb = element("button", { class: "link", onclick }, node.name || "All");
  return node.parent ? [...crumbs(node.parent), span("muted", "/"), crumb] : [crumb];
}

function refresh() {
  byId("previous-group").disabled = !groupList.neighbour(-1);
  byId("next-group").disabled = !groupList.neighbour(1);
  if (state.group || !state.stale) return;
  state.stale = false;
  countDuplicated(state.matching);
  treemap.show(state.folder);
  byId("crumbs").replaceChildren(...crumbs(state.folder.isFile ? state.folder : treemap.folder));
  showSharing(state.matching.filter(inFolder), state.folder, (link) => {
    narrow({ link });
    groupList.box.focus();
  });
}

/** Show a group, or with none the overview. Back returns from any group to the overview. */
function goTo(group) {
  if (group === state.group) return;
  const address = `#${group?.id ?? ""}`;
  if (group && state.group) location.replace(address);
  else location.assign(address);
  display(group);
}

function display(group) {
  const hadFocus = byId("main").contains(document.activeElement);
  const switched = !group !== !state.group;
  state.group = group;
  byId("overview").hidden = Boolean(group);
  byId("group").hidden = !group;
  byId("to-overview").ariaCurrent = group ? "false" : "page";
  groupList.mark(group);
  if (group) groupView.show(group, isSought);
  refresh();
  byId("main").scrollTop = 0;
  if (hadFocus && switched) groupList.box.focus();
}

function followAddress() {
  const group = groups.find(({ id }) => id === location.hash.slice(1));
  if (group !== state.group) display(group);
}

function stepGroup(direction) {
  const group = groupList.neighbour(direction);
  if (group) goTo(group);
}

function setDark(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").ariaPressed = String(dark);
}

const toggleTheme = () => setDark(byId("theme").ariaPressed !== "true");
const inGroup = (action) => () => state.group && action();
const KEYS = new Map([
  ["/", () => byId("search").select()],
  ["j", () => stepGroup(1)],
  ["k", () => stepGroup(-1)],
  ["]", inGroup(() => groupView.stepCopy(1))],
  ["[", inGroup(() => groupView.stepCopy(-1))],
  ["n", inGroup(() => groupView.comparison?.step(1))],
  ["p", inGroup(() => groupView.comparison?.step(-1))],
  ["s", inGroup(() => groupView.swap())],
  ["o", () => goTo(undefined)],
  ["Escape", () => goTo(undefined)],
  ["t", toggleTheme],
  ["?", () => byId("keys").showModal()],
]);

function onKey(event) {
  // AltGr, which some layouts need for brackets, arrives as Control and Alt.
  const chord = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  if (chord || event.target.closest("input, select, dialog") || !KEYS.has(event.key)) return;
  if (event.key.length === 1 && !byId("letter-keys").checked) return;
  event.preventDefault();
  KEYS.get(event.key)();
}

function fillFilter(id, valuesOf) {
  const counts = new Map();
  for (const group of groups) {
    for (const value of new Set(valuesOf(group))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  for (const [value, count] of [...counts].sort(([, a], [, b]) => b - a)) {
    byId(id).append(element("option", { value }, `${value} (${number(count)})`));
  }
}

function clearFilters() {
  for (const id of ["search", ...Object.keys(FILTERS)]) byId(id).value = "";
  narrow({ folder: root, link: undefined });
  byId("search").focus();
}

function start() {
  document.documentElement.classList.add("running");
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setDark(prefersDark.matches);
  prefersDark.addEventListener("change", ({ matches }) => setDark(matches));
  for (const [id, valuesOf] of Object.entries(FILTERS)) fillFilter(id, valuesOf);
  byId("repository").hidden = !severalBundles;
  byId("where").hidden = !root.lines;
  for (const id of ["search", "order", ...Object.keys(FILTERS)]) {
    byId(id).addEventListener("input", () => narrow({}));
  }
  const clicks = {
    reset: clearFilters,
    theme: toggleTheme,
    "show-keys": KEYS.get("?"),
    "hide-keys": () => byId("keys").close(),
    "previous-group": KEYS.get("k"),
    "next-group": KEYS.get("j"),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("search").addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing || !groupList.items.length)
      return;
    event.preventDefault();
    display(undefined);
    goTo(groupList.items[0]);
    groupList.box.focus();
  });
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", onKey);
  narrow({});
  display(undefined);
  followAddress();
}

start();
