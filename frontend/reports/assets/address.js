// The address holds all that is chosen, as `#GROUP?search=parse&folder=src`. Reloading, Back and a
// shared link therefore show the same view, and each control is drawn from it.

/** The choices in the address. `group` is a group's id, and whatever is not chosen is absent. */
function currentChoices() {
  const [group, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), group: group || undefined };
}

/** The address of the current view with some choices changed. */
function addressWith(change) {
  const { group, ...choices } = { ...currentChoices(), ...change };
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value));
  query.sort();
  return `#${group ?? ""}${query.size ? "?" : ""}${query}`.replaceAll("%2F", "/");
}

/** Change some choices. With `replace`, Back passes over the view that is left. */
function choose(change, { replace = false } = {}) {
  const address = addressWith(change);
  if (address === addressWith({})) return;
  if (replace) location.replace(address);
  else location.assign(address);
  dispatchEvent(new Event("hashchange")); // the browser's own comes later, after the next key
}

/** A link to the current view with some choices changed. */
const viewLink = (change, attributes, ...children) =>
  element("a", { ...attributes, href: addressWith(change) }, ...children);

const NO_PAIR = { a: undefined, b: undefined };
const inFolder = (node) => ({ folder: pathOf(node), ...NO_PAIR });
const inPair = ({ a, b }) => ({ a: pathOf(a) || ".", b: pathOf(b) || "." });
const nodeAt = (path) => nodesByPath.get(path) ?? (path === "." ? root : undefined);
