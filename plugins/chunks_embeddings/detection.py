"""The languages that are installed, and which of them a file is in."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from importlib.metadata import entry_points

from clonegraph.errors import PluginError
from clonegraph.plugins.chunks_embeddings import languages
from clonegraph.plugins.chunks_embeddings.language import Language

ENTRY_POINT_GROUP = "clonegraph.languages"
FALLBACK = "text"

_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]*)")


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
    """Tells a file's language from its name, else its shebang. A later language wins a tie."""

    def __init__(self, installed: Iterable[Language]) -> None:
        known = list(installed)
        self._extensions = {word: it.name for it in known for word in it.extensions.split()}
        self._filenames = {word: it.name for it in known for word in it.filenames.split()}
        self._interpreters = {word: it.name for it in known for word in it.interpreters.split()}
        self._claims = [(it.name, it.claims) for it in known if it.claims]

    def detect(self, path: str, content: bytes) -> str:
        filename = path.rpartition("/")[2].lower()
        extension = filename[filename.rfind(".") :] if "." in filename else ""
        for name, claims in self._claims:
            if claims(extension, content):
                return name
        return (
            self._filenames.get(filename)
            or self._extensions.get(extension)
            or self._interpreters.get(_interpreter(content), FALLBACK)
        )


def _interpreter(content: bytes) -> str:
    """`python` for `#!/usr/bin/env -S python3.11 -u`."""
    shebang = _SHEBANG.match(content, 0, 256)
    for word in shebang[1].decode("latin-1").split() if shebang else ():
        program = word.rpartition("/")[2]
        if program != "env" and not word.startswith("-") and "=" not in word:
            return program.rstrip("0123456789.")
    return ""
