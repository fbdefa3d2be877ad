// The three ways to silence a group, ready to copy.

const COMMENTS = [
  [/^(python|ruby|bash|yaml|toml|perl|r|elixir|make|docker|powershell|text)/, "# ", ""],
  [/^(sql|lua|haskell)/, "-- ", ""],
  [/^(xml|html|markdown|vue|svelte)/, "<!-- ", " -->"],
  [/^css/, "/* ", " */"],
  [/^json/],
  [/./, "// ", ""],
];

/** Where the comment goes and what it says, unless the copy's language has no comments. */
function commentFor(copy) {
  const [, open, close] = COMMENTS.find(([languages]) => languages.test(copy.language));
  if (!open) return undefined;
  const comment = (marker) => `${open}clonegraph: ${marker}${close}`;
  const path = pathOf(copy.file);
  if (copy.kind === "file") return [`Put this at the top of ${path}:`, comment("ignore-file")];
  if (copy.kind !== "block") return [`Put this above ${placeOf(copy)}:`, comment("ignore")];
  const lines = `lines ${copy.begin} to ${copy.end} of ${path}`;
  return [`Put these around ${lines}:`, `${comment("ignore-start")}\n${comment("ignore-end")}`];
}

/** A pattern of `.gitignore` syntax for this file alone, in a TOML string. */
function settingFor({ file }) {
  const local = localPath(file);
  const path = /^(\/|\.\.\/)/.test(local) ? file.pathInBundle : local.replace(/^\.\//, "");
  return `suppress = [${JSON.stringify(`/${path.replace(/[\\*?[\]]| $/g, "\\$&")}`)}]`;
}

function showSilencing(group, copy) {
  const ways = {
    command: [
      "Accept these copies, and still hear of a new one:",
      `clonegraph allow ${group.id} --reason "why the copies stay"`,
    ],
    comment: commentFor(copy),
    setting: ["Leave out the whole file, in clonegraph.toml:", settingFor(copy)],
  };
  const items = Object.entries(ways)
    .filter(([, way]) => way)
    .map(([name, [advice, text]]) =>
      element(
        "li",
        { id: `silence-${name}` },
        span("muted", advice),
        element("code", {}, text),
        copyButton("Copy", `the ${name}`, () => text),
      ),
    );
  byId("silence-ways").replaceChildren(...items);
}
