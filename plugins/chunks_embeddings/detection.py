"""The languages that are installed, and which of them a file is in."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from importlib.metadata import entry_points

from clonegraph.errors import PluginError
from clonegraph.plugins.chunks_embeddings import languages
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.lexed.table import HASHED_AS, LexedLanguage

ENTRY_POINT_GROUP = "clonegraph.languages"
FALLBACK = "text"

_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]*)")
# MATLAB has the same extension.
_OBJECTIVE_C = re.compile(rb"(?m)^[ \t]*(?:#[ \t]*(?:import|include)|@[a-z]+\b|//|/\*|[-+] ?\()")
_STEMS = frozenset({"dockerfile", "containerfile", "makefile", "jenkinsfile"})  # `Dockerfile.dev`
# Lock files, translations and recorded answers are data, in whichever format they are written.
_DATA_PATH = re.compile(
    r"""(?ix) (?:^|/) (?: locales? | i18n | l10n | translations? | (?:vcr_)?cassettes ) /
    | (?: (?:^|/)messages | _(?-i:[a-z]{2}(?:_[A-Z]{2})?) ) \.properties $
    | (?: [-.]lock | (?:^|/) (?: pylock(?:\.[^/]+)? | clonegraph-allowed ) ) \.\w+ $"""
)
# Labels that are neither a language's name nor one of its extensions.
_LABELS = {
    **dict.fromkeys(("python3", "py3", "ipython", "ipython3"), "python"),
    **dict.fromkeys(("objc", "objective-c"), "objectivec"),
    "c++": "cpp",
    "c#": "csharp",
    "f#": "fsharp",
    "docker": "dockerfile",
    "golang": "go",
    "latex": "tex",
    "makefile": "make",
    "octave": "matlab",
    "shell": "bash",
    "terraform": "hcl",
}


def installed_languages() -> dict[str, Language]:
    """The built-in languages, then those of other packages, by name."""
    found = {language.name: language for language in _built_in()}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        plugin = f"the language plugin {entry.name!r} ({entry.value})"
        try:
            language = entry.load()
        except Exception as error:  # whatever its import raises, the plugin is at fault
            raise PluginError(
                f"{plugin} cannot be loaded: {error}. Mend or uninstall its package"
            ) from error
        if fault := _fault(language, found):
            raise PluginError(f"{plugin} {fault}. Mend or uninstall its package")
        found[language.name] = language
    return found


def _built_in() -> Iterator[Language]:
    for module in pkgutil.iter_modules(languages.__path__):
        if not module.name.startswith("_"):
            yield import_module(f"{languages.__name__}.{module.name}").LANGUAGE


def _fault(language: object, others: Mapping[str, Language]) -> str | None:
    if not isinstance(language, Language):
        return f"is not a {Language.__module__}.Language"
    if not re.fullmatch(r"[a-z][a-z0-9]*", language.name):
        return f"is named {language.name!r}, which is not a lower-case word"
    if language.name in others:
        return f"is named {language.name!r}, as another language is"
    if not (language.grammar or language.tokenize):
        return "has neither a grammar nor a tokenize function"
    if not all(isinstance(s, str) for s in (language.extensions, language.filenames)):
        return "must give its extensions and file names as strings, split on whitespace"
    return None


class Detector:
    """Tells a file's language from its name, else its shebang. A later language wins a tie.

    Only a file that no installed language takes gets one of those with no grammar.
    """

    def __init__(self, installed: Iterable[Language], lexed: Iterable[LexedLanguage]) -> None:
        known, others = list(installed), list(lexed)
        self._extensions = {word: it.name for it in known for word in it.extensions.split()}
        self._filenames = {word: it.name for it in known for word in it.filenames.split()}
        self._interpreters = {word: it.name for it in known for word in it.interpreters.split()}
        self._claims = [(it.name, it.claims) for it in known if it.claims]
        self._lexed = {pattern: it.name for it in others for pattern in it.patterns}
        self._names = {*(it.name for it in known), *(it.name for it in others)}
        self._verbatim = {it.name for it in others if not it.is_code} - {it.name for it in known}

    def detect(self, path: str, content: bytes) -> str:
        filename = path.rpartition("/")[2].lower()
        extension = filename[filename.rfind(".") :] if "." in filename else ""
        for name, claims in self._claims:
            if claims(extension, content):
                return name
        language = (
            self._filenames.get(filename)
            or self._extensions.get(extension)
            or self._interpreters.get(_interpreter(content))
            or self._lexed_language(filename, extension, content)
        )
        if (language == "yaml" or language in self._verbatim) and _DATA_PATH.search(path):
            return "yamldata" if language == "yaml" else HASHED_AS.get(language, FALLBACK)
        return language

    def named(self, label: str) -> str:
        """The language that a fence, a kernel or a `lang` attribute means by `ts` or `C++`."""
        word = label.lower()
        word = _LABELS.get(word, word)
        return word if word in self._names else self.detect(f"code.{word}", b"")

    def _lexed_language(self, filename: str, extension: str, content: bytes) -> str:
        if extension == ".m" and content and not _OBJECTIVE_C.search(content):
            return "matlab"
        stem = filename.partition(".")[0]
        patterns = (
            extension,
            f"!{_interpreter(content)}",
            filename,
            stem if stem in _STEMS else "",
        )
        return next(filter(None, map(self._lexed.get, patterns)), FALLBACK)


def _interpreter(content: bytes) -> str:
    """`python` for `#!/usr/bin/env -S python3.11 -u`."""
    shebang = _SHEBANG.match(content, 0, 256)
    for word in shebang[1].decode("latin-1").split() if shebang else ():
        program = word.rpartition("/")[2]
        if program != "env" and not word.startswith("-") and "=" not in word:
            return program.rstrip("0123456789.")
    return ""
