"""All that a path alone says of its file: code or data, test, vendored, generated or binary."""

import posixpath
import re
from typing import Literal, get_args

from clonegraph._core.chunks import File, Nature
from clonegraph._core.plugins import chunker
from clonegraph._core.settings import Settings
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.patterns import Patterns

# From the most worth a reader's time to the least.
Category = Literal["source", "test", "example", "migration", "asset", "vendored", "generated"]
CATEGORIES: tuple[Category, ...] = get_args(Category)

# These need not be opened, which matters beside thousands of compiled files.
_BINARY_SUFFIXES = (
    *(".pyc", ".pyo", ".class", ".jar", ".o", ".a", ".so", ".dll", ".exe", ".dylib", ".wasm"),
    *(".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".woff", ".woff2", ".ttf", ".pdf"),
    *(".zip", ".gz", ".bz2", ".xz", ".whl", ".mp3", ".mp4"),
)
_MINIFIED_SUFFIXES = (".min.js", ".min.mjs", ".min.cjs", ".min.css", ".js.map", ".css.map")
_GENERATED_SUFFIXES = (
    *("_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".pb.go", ".pb.cc", ".pb.h", ".pb.swift"),
    *(".designer.cs", ".g.cs", ".generated.cs"),
    *("/package-lock.json", "/npm-shrinkwrap.json", "/pnpm-lock.yaml", "/yarn.lock", "/go.sum"),
    *("/cargo.lock", "/poetry.lock", "/uv.lock", "/pipfile.lock", "/composer.lock"),
    "/gemfile.lock",
)
_DATA_FORMATS = frozenset({"text", "json", "xml", "yamldata"})


def _usual_paths(
    *, top: str = "(?!)", anywhere: str = "(?!)", name: str = "(?!)", ending: str = "(?!)"
) -> str:
    """A regex for a path with a slash before it. A search is quick, as it tries only the slashes.

    `top` and `anywhere` start with a folder. `name` is a file's whole name, and `ending` its end.
    """
    return rf"""(?x) / (?: (?<=^/) (?: {top} ) | (?: {anywhere} )
                         | (?=[^/]*+$) (?: {name} | [^/]*? (?: {ending} ) ) $ )"""


_VENDORED = _usual_paths(
    top=r"(?: deps | externals? (?:[-_][^/]+)? ) /",  # deeper down, these hold a project's own code
    anywhere=r"""
        (?: (?i: _?vendor(?:ed|s)? | (?:third|3rd)[-_]?party | node_modules | bower_components
               | (?:site|dist)-packages | extern | bundled | \.?venv )
          | Pods | Carthage ) /
        | deps/ [^/]+/ .* \.(?:c|h|cc|cpp|hpp) $
        | (?i: bootstrap | bulma | font-?awesome ) [\w.-]* / .* \.(?:less|s[ac]ss) $
        | (?: static | assets | public | wwwroot | js | lib ) / (?:[^/]+/)*
          (?i: jquery | bootstrap | tinymce | ckeditor | codemirror | mathjax ) [\w.-]* /
          .* \.(?:js|css) $""",
    name=r"""
        # Well-known libraries that pages bundle, and any script with a version in its name.
        (?i: jquery (?:[-.][\w.-]+)? | bootstrap (?:[-.](?:bundle|esm|grid|reboot|theme|rtl))+
           | modernizr [\w.-]* | (?: lodash | underscore | backbone | mootools | raphael
               | popper | select2 | d3 | html5shiv | font-?awesome ) (?:\.v\d)?
           | [\w.-]+ -v?\d+\.\d+\.\d+ ) (?:\.min)? \.(?:js|css)
        | bootstrap\.css | (?: gradlew | mvnw ) (?:\.bat|\.cmd)?
        # Every package must carry its own copy of a licence, and nobody edits one.
        | (?: (?:UN)?LICEN[CS]E | COPYING | NOTICE ) (?:[-_.][A-Z0-9][-\w.]*)?
          (?:\.(?:txt|md|rst))?""",
)
_BUILD = _usual_paths(
    anywhere=r"""
        (?:[^/]+[-_])? dist (?:[-_][^/]+)? / .* \. (?: [cm]?js | css | d\.[cm]?ts ) $
        | docs?/ (?: make\.bat | Makefile ) $  # as Sphinx writes them
        | _{0,2} generated _{0,2} /"""
)
_TEST = _usual_paths(
    anywhere=r"""
        (?: (?i: (?:[^/]*[-_.])?tests? | specs? | __tests__ | __mocks__
               | test[-_]?(?:data|suite|lib) | testing | testFixtures | fixtures?
               | __(?:(?:test)?fixtures|snapshots|benchmarks)__ | e2e | cypress
               | fuzz(?:ers?|ing)? | bench(?:es|marks?|suite)? | t/(?:unit|integration) )
          | [^/]*[a-z]Tests? ) /""",
    name=r"test[-_][^/]* | tests?\.\w+ | conftest\.py | Test[A-Z][^/]*",
    ending=r"""
        (?: [-_.](?:tests?|unittest|fixtures?|cy) | \.bench
          | [A-Za-z0-9](?:Tests?|TestCase|Benchmarks?) ) \.\w+
        | [-_.]spec \. (?! (?:json|md|xml|xsd|ya?ml) $) \w+  # those are specifications
        | \.(?:feature|snap) | [a-z0-9] (?:Spec|Suite) \.(?:scala|kt|swift)""",
)
_EXAMPLE = _usual_paths(
    # Deeper down, these may be features.
    top=r"docs (?:[-_][^/]+)? / | (?: debug | sandbox ) / .* \.html $",
    anywhere=r"""
        (?<!com/) (?<!org/) (?<!net/) (?<!example/)  # not a Java package
        (?i: _{0,2} (?: examples? | demos? | samples? | stories | tutorials? | playgrounds? ) _{0,2}
           | \.storybook | docs?[-_]src | [^/]+\.docc ) /""",
    ending=r"\. (?: (?: stories | story | demo | example ) \.\w+ | mdx? | markdown )",
)
# Each records a past state of a database, and is never edited.
_MIGRATION = _usual_paths(
    anywhere=r"""(?i: (?: \w*migrations? | migrate | alembic/versions ) / (?:[^/]+/)*
                      (?: (?:[v_]|version)? \d | [^/]*\.sql $ ) )"""
)
_ASSET = _usual_paths(
    anywhere=r"""(?i: fastlane/metadata/
        | (?: _?locales? | langs? | i18n | intl | l10n | translations? ) /
          (?: .* \. (?: json | ya?ml | properties | xlf | xml )
            | [a-z]{2} (?:[-_]\w+)? / [^/]+\.php ) $ )""",
    ending=r"(?i: \. (?: svg | pot? | resx ) )",
)


def nature_by_name(path: str) -> Nature:
    name = "/" + path.lower()
    if name.endswith(_BINARY_SUFFIXES):
        return "binary"
    if name.endswith(_MINIFIED_SUFFIXES):
        return "minified"
    return "generated" if name.endswith(_GENERATED_SUFFIXES) else "source"


def language_by_name(path: str) -> str:
    return chunker().detect(path, b"")


def is_code_language(language: str) -> bool:
    return language not in _DATA_FORMATS


def may_hold_code(path: str) -> bool:
    """A name with no extension may be a script or a folder."""
    return language_by_name(path) != "text" or "." not in path.rpartition("/")[2]


class PathRules:
    """The usual names, then `.gitattributes`, then the settings, which win."""

    def __init__(
        self,
        settings: Settings,
        *,
        prefix: str = "",
        folder: str = "",
        attributes: Attributes | None = None,
    ) -> None:
        """`prefix` is what paths have before the part that the patterns describe.

        `folder` is where paths start. Its name counts as a usual name, but no pattern sees it.
        """
        self._usual: tuple[tuple[Category, Patterns, re.Pattern[str]], ...] = (
            ("vendored", Patterns(settings.vendored), re.compile(_VENDORED)),
            ("generated", Patterns(()), re.compile(_BUILD)),
            ("test", Patterns(settings.tests), re.compile(_TEST)),
            ("example", Patterns(settings.examples), re.compile(_EXAMPLE)),
            ("migration", Patterns(()), re.compile(_MIGRATION)),
            ("asset", Patterns(()), re.compile(_ASSET)),
        )
        self._suppress = Patterns(settings.suppress)
        self._prefix, self._folder = prefix, folder
        self._attributes = attributes or Attributes(lambda _: None)

    def category(self, file: File) -> Category:
        """A `!` pattern takes a path with a usual name out of its category."""
        path = file.path.removeprefix(self._prefix)
        if file.nature != "source" or self._attributes.verdict(path, "linguist-generated"):
            return "generated"
        named = "/" + posixpath.join(self._folder, path)
        for category, patterns, usual in self._usual:
            verdict = next(patterns.verdicts(path), None)
            if verdict is None and category == "vendored":
                verdict = self._attributes.verdict(path, "linguist-vendored")
            if verdict or (verdict is None and usual.search(named)):
                return category
        is_translation = file.language == "xml" and path.endswith(".ts")  # Qt's
        return "asset" if is_translation else "source"

    def marked(self, file: File) -> Category | None:
        """Its category, if `.gitattributes` says that it is generated or vendored."""
        category, path = self.category(file), file.path.removeprefix(self._prefix)
        is_kind = category in ("generated", "vendored")
        return (
            category if is_kind and self._attributes.verdict(path, f"linguist-{category}") else None
        )

    def suppresses(self, path: str) -> bool:
        return self._suppress.matches(path.removeprefix(self._prefix))
