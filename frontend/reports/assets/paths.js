// Copying a copy's path, and opening it in an editor.

const EDITORS = new Map([
  ["VS Code", (path, line) => `vscode://file${encodePath(path)}:${line}`],
  ["Cursor", (path, line) => `cursor://file${encodePath(path)}:${line}`],
  ["Zed", (path, line) => `zed://file${encodePath(path)}:${line}`],
  ["IntelliJ IDEA", (path, line) => `idea://open?file=${encodePath(path)}&line=${line}`],
]);

const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");

/** As it opens from the folder where the report was made, or else as it is stored. */
const localPath = ({ bundle, pathInBundle }) => (bundle.folder ?? "") + pathInBundle;

function editorAddress(copy) {
  const path = localPath(copy.file);
  const base = byId("base-folder").value.replaceAll("\\", "/").replace(/^\/?/, "/");
  const absolute = path.startsWith("/") ? path : `${base.replace(/\/$/, "")}/${path}`;
  return EDITORS.get(byId("editor").value)(absolute, copy.begin);
}

function pathActions(copy, side) {
  const open = element("a", { class: "link open", "aria-label": `Open the ${side} copy` }, "Open");
  open.aim = () => {
    open.href = editorAddress(copy);
    open.title = `Open in ${byId("editor").value}`;
  };
  open.aim();
  const place = () => `${localPath(copy.file)}:${copy.begin}`;
  return span("actions", copyButton("Copy path", `the ${side} path`, place), open);
}

/** The browser's storage, which it may deny to a page in a frame. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/** The editor is remembered for every report, and the folder for those made in the same place. */
function startEditorSettings() {
  const [editor, folder] = [byId("editor"), byId("base-folder")];
  const keys = new Map([
    [editor, "clonegraph editor"],
    [folder, `clonegraph folder ${stored.workingFolder}`],
  ]);
  editor.append(...[...EDITORS.keys()].map((name) => element("option", {}, name)));
  const remembered = (field) => storage()?.getItem(keys.get(field));
  if (EDITORS.has(remembered(editor))) editor.value = remembered(editor);
  folder.value = remembered(folder) ?? stored.workingFolder;
  for (const [field, key] of keys) {
    field.addEventListener("input", () => {
      storage()?.setItem(key, field.value);
      for (const link of document.querySelectorAll("a.open")) link.aim();
    });
  }
}
