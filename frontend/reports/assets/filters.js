// Which groups and copies the choices in the address ask for.

const LEVELS = ["exact", "lexical", "canonical", "near", "embedding"];
const LEAST_LINES = [10, 25, 50, 100, 250];

const ORDERS = new Map([
  ["", (group) => group.rank],
  ["copies", (group) => -group.copies.length],
  ["lines", (group) => -group.copies[0].lines],
  ["score", (group) => LEVELS.indexOf(group.level) + 1 - group.score],
]);

/** For each menu, the values under which it lists a group. */
const MENUS = {
  level: (group) => [group.level],
  language: (group) => group.copies.map((copy) => copy.language),
  kind: (group) => group.copies.map((copy) => copy.kind),
  size: (group) => LEAST_LINES.filter((least) => group.copies[0].lines >= least).map(String),
  category: (group) => [group.category],
  repository: (group) => group.copies.map((copy) => copy.file.bundle.name),
  routine: (group) => (group.routine ? ["routine", group.routine] : ["not routine"]),
};

const labelText = (copy) => (copy.labelText ??= `${copy.name} ${placeOf(copy)}`.toLowerCase());
const searchText = (copy) =>
  (copy.searchText ??= `${labelText(copy)} ${copy.definitions.join(" ").toLowerCase()}`);

class Selection {
  constructor(choices) {
    const [a, b] = [nodeAt(choices.a), nodeAt(choices.b)];
    this.choices = choices;
    this.words = (choices.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    this.folder = nodeAt(choices.folder) ?? root;
    this.pair = a && b && { a, b };
    this.byPlace = sorterByPlace(this.folder);
    const tests = [
      ...Object.entries(MENUS)
        .filter(([id]) => choices[id])
        .map(
          ([id, valuesOf]) =>
            (group) =>
              valuesOf(group).includes(choices[id]),
        ),
      ...this.words.map(
        (word) => (group) =>
          group.id === word || group.copies.some((copy) => searchText(copy).includes(word)),
      ),
    ];
    this.isFiltered = tests.length > 0;
    // The map shows all that match, the links those in the folder, and the list those of the pair.
    this.matching = groups.filter((group) => tests.every((test) => test(group)));
    this.inFolder = this.matching.filter((group) =>
      group.copies.some((copy) => isWithin(copy.file, this.folder)),
    );
    const key = ORDERS.get(choices.order) ?? ORDERS.get("");
    this.listed = this.inFolder
      .filter((group) => !this.pair || joins(this.byPlace(group), this.pair))
      .sort((x, y) => key(x) - key(y));
  }

  /** The function or class inside a copy that the search found it by, if any. */
  definitionIn(copy) {
    const word = this.words.find((each) => !labelText(copy).includes(each));
    const names = word ? copy.definitions.filter((name) => name.toLowerCase().includes(word)) : [];
    return names.find((name) => name.length === word.length) ?? names[0];
  }

  isSought(copy) {
    const { repository } = this.choices;
    return (
      this.words.every((word) => searchText(copy).includes(word)) &&
      (!repository || copy.file.bundle.name === repository) &&
      isWithin(copy.file, this.folder)
    );
  }

  /** The two copies that a group opens with. */
  sidesOf(group) {
    const [first] = group.copies;
    let [left, others] = [first, group.copies];
    const byPlace = this.pair && this.byPlace(group);
    if (byPlace && joins(byPlace, this.pair)) {
      const ends = [byPlace.get(this.pair.a), byPlace.get(this.pair.b)];
      [[left], others] = ends[1].includes(first) ? ends.reverse() : ends;
    }
    const wishes = [
      (copy) => copy !== left,
      (copy) => this.isSought(copy),
      (copy) => copy.missing.length,
      // The closest copy at the group's own level shows what varies, and is the easiest to read.
      (copy) => copy.level === group.level,
    ];
    for (const wish of wishes) if (others.some(wish)) others = others.filter(wish);
    return [left, others.toSorted((a, b) => b.likeness.localeCompare(a.likeness))[0]];
  }
}

function fillMenu(id) {
  const counts = new Map();
  for (const group of groups) {
    for (const value of new Set(MENUS[id](group))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  for (const [value, count] of [...counts].sort(([, a], [, b]) => b - a)) {
    const label = id === "size" ? `${value} lines or more` : value;
    byId(id).append(element("option", { value }, `${label} (${number(count)})`));
  }
}

/** Show a choice in its menu, also one that a link from another report brought. */
function setMenu(menu, value = "") {
  if (![...menu.options].some((option) => option.value === value))
    menu.append(element("option", { value }, `${value} (0)`));
  menu.value = value;
  menu.hidden &&= !value;
}
