"""The files of a bundle made by codebase-mapper. Nothing in one is trusted."""

import codecs
import errno
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from clonegraph._core.posix import open_regular_file
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.patterns import Selection
from clonegraph.errors import InputError
from clonegraph.model import PREFIXES

_INVENTORY = "inventory.ttl"
_MANIFEST = "run_manifest.json"
_BLOBS = "blobs"
_TYPE = PREFIXES["rdf"] + "type"
_FILE, _REPOSITORY, _PATH, _SHA256, _AT_COMMIT, _COMMIT_SHA = (
    PREFIXES["cbm"] + term
    for term in ("File", "Repository", "path", "contentSha256", "atCommit", "commitSha")
)
_COMMIT_NAME = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_BLOB_NAME = re.compile("[0-9a-f]{64}")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_LONG_BYTES = 1024 * 1024
_PROBLEMS_SHOWN = 10
_PATH_SHOWN = 200


def read_bundle(
    typed: str, settings: Settings, progress: Progress | None
) -> tuple[Listing, str | None]:
    """A bundle's files and commit, once every blob is known to be there and to have its hash."""
    folder = _folder(typed)
    described, commit = _inventory(folder / _INVENTORY)
    blobs = _blobs_by_path(typed, described)
    sizes = _checked_sizes(typed, folder / _BLOBS, blobs, progress)
    selection = Selection(settings)
    files = [
        SourceFile(path, sizes[sha256], sha256, partial(_read, folder / _BLOBS, sha256))
        for path, sha256 in blobs.items()
        if selection.takes(path)
    ]
    return Listing.of(files, (), len(blobs) - len(files)), commit


def _folder(typed: str) -> Path:
    if not os.path.isdir(typed) or not os.path.lexists(os.path.join(typed, _INVENTORY)):
        raise InputError(
            f"{printable_path(typed)!r} is not a codebase-mapper bundle: give the folder that holds"
            f" {_INVENTORY} and {_BLOBS}/"
        )
    return Path(typed).resolve()


def _inventory(file: Path) -> tuple[dict[str, dict[str, set[str]]], str | None]:
    """For each file's IRI the values of its path and hash, and the commit if there is just one."""
    repositories, files = set(), set()
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for subject, predicate, value in _triples(file):
        if predicate != _TYPE:
            values[subject][predicate].add(value)
        elif value == _FILE:
            files.add(subject)
        elif value == _REPOSITORY:
            repositories.add(subject)
    # The host writes the repository last, so a copy of its output that was cut short has none.
    if not repositories and (not files or file.with_name(_MANIFEST).exists()):
        raise InputError(f"{file} describes no repository: copy it again, or map the code again")
    nodes = [node for repository in repositories for node in values[repository][_AT_COMMIT]]
    named = " ".join(sha for node in nodes for sha in values[node][_COMMIT_SHA])
    commit = named if _COMMIT_NAME.fullmatch(named) else None
    return {iri: values[iri] for iri in sorted(files)}, commit


def _triples(file: Path) -> Iterator[tuple[str, str, str]]:
    from pyoxigraph import RdfFormat, parse

    try:
        with open_regular_file(file) as stream:
            shortened = cast(BinaryIO, _WithoutLongStrings(stream))
            # Lenient, since the host writes a repository's name into its IRI unescaped.
            for quad in parse(shortened, RdfFormat.TURTLE, lenient=True):
                predicate = quad.predicate.value
                if predicate in (_TYPE, _PATH, _SHA256, _AT_COMMIT, _COMMIT_SHA):
                    subject, value = (getattr(t, "value", "") for t in (quad.subject, quad.object))
                    yield subject, predicate, value
    except (SyntaxError, MemoryError) as error:
        raise InputError(
            f"{file} is not Turtle ({error.args[0]}): copy the bundle again"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {file}: {_cause(error)}") from error


class _WithoutLongStrings:
    """Turtle without its very long strings.

    The host writes a file's whole syntax tree as one, and the parser gives up at 16 MiB.
    """

    def __init__(self, stream: BufferedReader) -> None:
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        self._stream = stream
        self._ready = BytesIO()

    def read(self, size: int) -> bytes:
        if data := self._ready.read(size):
            return data
        self._ready = BytesIO(
            b"".join(map(_drop_long_strings, self._stream.readlines(_LONG_BYTES)))
        )
        return self._ready.read(size)


def _drop_long_strings(line: bytes) -> bytes:
    if len(line) < _LONG_BYTES:
        return line
    return _STRING.sub(lambda found: found[0] if len(found[0]) < _LONG_BYTES else b'""', line)


def _blobs_by_path(typed: str, described: dict[str, dict[str, set[str]]]) -> dict[str, str]:
    blobs: dict[str, str] = {}
    problems = []
    for iri, values in described.items():
        if len(values[_PATH]) != 1 or len(values[_SHA256]) != 1:
            problems.append(f"{_shown(iri)} needs one cbm:path and one cbm:contentSha256")
            continue
        (path,), (sha256,) = values[_PATH], map(str.lower, values[_SHA256])
        if "\0" in path or {"", ".", ".."} & set(path.split("/")):
            problems.append(f"the path {_shown(path)} is not one inside a repository")
        elif not _BLOB_NAME.fullmatch(sha256):
            problems.append(f"the blob name {_shown(sha256)} of {_shown(path)} is not a SHA-256")
        elif blobs.setdefault(path, sha256) != sha256:
            problems.append(f"the path {_shown(path)} has two contents")
    _raise_if_any(typed, problems)
    return blobs


def _checked_sizes(
    typed: str, folder: Path, blobs: dict[str, str], progress: Progress | None
) -> dict[str, int]:
    if folder.is_symlink():
        _raise_if_any(typed, [f"{_BLOBS}/ is a symbolic link, which is not followed"])
    if blobs and not folder.is_dir():
        _raise_if_any(typed, [f"{_BLOBS}/ is missing, as it is after --no-emit-blobs"])
    paths = {sha256: path for path, sha256 in blobs.items()}
    sizes, problems = {}, []
    for done, (sha256, path) in enumerate(paths.items()):
        if progress is not None:
            progress("Checking the blobs", done, len(paths))
        try:
            with open_regular_file(folder / sha256) as stream:
                intact = hashlib.file_digest(stream, "sha256").hexdigest() == sha256
                sizes[sha256] = stream.tell()
            cause = None if intact else "its content has another hash"
        except OSError as error:
            cause = _cause(error)
        if cause is not None:
            problems.append(f"{_BLOBS}/{sha256}, of {_shown(path)}: {cause}")
    _raise_if_any(typed, problems)
    return sizes


def _read(folder: Path, sha256: str) -> bytes:
    """Raises InputError, since an OSError would skip this file and import the rest."""
    try:
        with open_regular_file(folder / sha256) as stream:
            content = stream.read()
    except OSError as error:
        raise InputError(f"nothing was imported: {folder / sha256}: {_cause(error)}") from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"nothing was imported: {folder / sha256} changed meanwhile")
    return content


def _cause(error: OSError) -> str:
    if error.errno == errno.ELOOP:
        return "a symbolic link, which is not followed"
    return "missing" if error.errno == errno.ENOENT else str(error.strerror or error)


def _shown(text: str) -> str:
    return repr(text[:_PATH_SHOWN])


def _raise_if_any(typed: str, problems: list[str]) -> None:
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
        more = len(problems) - _PROBLEMS_SHOWN
        raise InputError(
            f"the bundle {printable_path(typed)!r} is damaged, so nothing was imported. Copy it"
            f" again, or run codebase-mapper again:{listed}" + (f"\n  and {more} more" * (more > 0))
        )
