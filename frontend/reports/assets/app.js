// The list of groups, drawing the view that the address names, the theme and the keys.

const CONTROLS = ["order", "count", "area", ...Object.keys(MENUS)];

// What is on show. `filters` is the address without its group.
const shown = { address: undefined, filters: undefined, selection: undefined, group: undefined };
const groupView = new GroupView();
const groupList = new ListBox(byId("groups"), {
  rowRem: 4.25,
  render: groupRow,
  addressOf: (group) => addressWith({ group: group.id }),
  choose: goTo,
  enter: (group) => {
    goTo(group);
    byId("group-name").focus();
  },
});

function groupRow(group) {
  const [first] = group.copies;
  const holder = group.copies.find((copy) => shown.selection.definitionIn(copy));
  const facts = holder
    ? `holds ${shown.selection.definitionIn(holder)}`
    : `saves ${counted(group.savedTokens, "token")}`;
  const noun = first.kind === "block" ? "blocks" : "copies";
  return [
    span("rank", number(group.rank)),
    span("symbol", first.name),
    levelBadge(group),
    pathLabel(placeOf(first)),
    span("foot", span("facts", `${number(group.size)} ${noun}, ${facts}`), groupBadges(group)),
  ];
}

function scopeChip(label, undoing) {
  const attributes = {
    onclick: () => choose(undoing),
    "aria-label": `Remove the filter: ${label}`,
  };
  return element("button", attributes, pathLabel(label), span("muted", "×"));
}

function showList({ choices, listed, folder, pair, isFiltered }) {
  if (byId("search").value !== (choices.search ?? "")) byId("search").value = choices.search ?? "";
  for (const id of CONTROLS) setMenu(byId(id), choices[id]);
  groupList.show(listed);
  const all = counted(groups.length, "group");
  const isNarrowed = isFiltered || folder !== root || Boolean(pair);
  byId("tally").textContent = isNarrowed ? `${number(listed.length)} of ${all}` : all;
  byId("reset").hidden = !isNarrowed;
  byId("no-match").hidden = listed.length > 0;
  byId("scopes").replaceChildren(
    folder === root ? "" : scopeChip(`in ${placeName(folder)}`, inFolder(root)),
    pair ? scopeChip(linkName(pair), NO_PAIR) : "",
  );
}

/** Say what a link asked for that this report does not have. */
function showAbsent(choices, group) {
  const places = [choices.folder, choices.a, choices.b].filter((path) => path && !nodeAt(path));
  const absent = choices.group && !group ? `group ${choices.group}` : places[0];
  byId("absent").hidden = !absent;
  byId("absent-name").textContent = absent ?? "";
}

function showView() {
  const choices = currentChoices();
  const filters = addressWith({ group: undefined });
  const group = groups.find(({ id }) => id === choices.group);
  if (filters !== shown.filters) showList((shown.selection = new Selection(choices)));
  showAbsent(choices, group);
  byId("overview").hidden = Boolean(group);
  byId("group").hidden = !group;
  Object.assign(byId("to-overview"), { href: filters, ariaCurrent: group ? "false" : "page" });
  groupList.mark(group);
  byId("previous-group").disabled = !groupList.neighbour(-1);
  byId("next-group").disabled = !groupList.neighbour(1);
  if (group !== shown.group) byId("main").scrollTop = 0;
  if (!group) showOverview(shown.selection);
  else if (group !== shown.group) groupView.show(group, shown.selection);
  Object.assign(shown, { filters, group });
}

function followAddress() {
  if (shown.address === location.hash) return;
  shown.address = location.hash;
  const wasOnMap = byId("where").contains(document.activeElement);
  keepingFocus(
    () => (wasOnMap && !shown.group ? byId("crumbs").lastChild : groupList.box),
    showView,
  );
}

/** Show a group, or with none the overview. Back returns from any group to the overview. */
function goTo(group) {
  choose({ group: group?.id }, { replace: Boolean(group && shown.group) });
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
const inGroup = (action) => () => shown.group && action();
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

function clearFilters() {
  const cleared = ["search", ...Object.keys(MENUS)].map((id) => [id, undefined]);
  choose({ ...Object.fromEntries(cleared), ...inFolder(root) });
  byId("search").focus();
}

function startSearch(box) {
  // One search is one step for Back, however many keys it takes.
  let typedAt;
  box.addEventListener("input", () => {
    choose({ search: box.value }, { replace: Boolean(box.value) && typedAt === location.hash });
    typedAt = box.value ? location.hash : undefined;
  });
  box.addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
    const [first] = groupList.items;
    if (!first) return;
    event.preventDefault();
    if (first === shown.group) groupView.show(first, shown.selection);
    goTo(first);
    groupList.box.focus();
  });
}

function start() {
  document.documentElement.classList.add("running");
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setDark(prefersDark.matches);
  prefersDark.addEventListener("change", ({ matches }) => setDark(matches));
  Object.keys(MENUS).forEach(fillMenu);
  byId("repository").hidden = !severalBundles;
  byId("routine").hidden = !groups.some((group) => group.routine);
  byId("where").hidden = !root.lines;
  for (const id of CONTROLS)
    byId(id).addEventListener("input", () => choose({ [id]: byId(id).value }));
  const clicks = {
    reset: clearFilters,
    theme: toggleTheme,
    "show-keys": KEYS.get("?"),
    "hide-keys": () => byId("keys").close(),
    "show-editor": () => byId("editor-settings").showModal(),
    "hide-editor": () => byId("editor-settings").close(),
    "previous-group": KEYS.get("k"),
    "next-group": KEYS.get("j"),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  startSearch(byId("search"));
  startEditorSettings();
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", onKey);
  followAddress();
}

start();
