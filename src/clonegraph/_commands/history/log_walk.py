"""Following one function back through git's log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from clonegraph._commands.history.commits import CommitReader
from clonegraph._commands.history.origins import Origin, origin_among, plain_origin, unchanged_in
from clonegraph._core.bundles import Commit
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.criteria import similarity
from clonegraph._sources.listing import SourceFile
from clonegraph.errors import InputError

_SHALLOW = "the clone is shallow, and `git fetch --unshallow` brings the earlier commits"
_NEXT_LINE = re.compile(rb"[^\n]*\n\s*[^\n]*\n?")


class LogWalk:
    """Looks only at commits that touch the function's file, and parses few of their versions."""

    def __init__(self, reader: CommitReader) -> None:
        self._reader = reader
        self._repository = reader.repository
        self._parsed = lru_cache(maxsize=8)(self._read)
        self._path = ""
        self._earlier: dict[str, list[str]] = {}  # among the commits that touch that path

    def steps(self, sha: str, function: ChunkRef) -> Iterator[tuple[Commit, ChunkRef, Origin]]:
        """Each commit that made a version of the function, newest first."""
        while True:
            sha = self._last_touch(sha, function.file.path)
            sha, function = self._oldest_unchanged(sha, function, by_text=True)
            commit = self._repository.resolve(sha)
            parent, origin = self._origin(commit, function)
            yield commit, function, origin
            if parent is None or origin.predecessor is None:
                return
            sha, function = parent, origin.predecessor

    def _last_touch(self, sha: str, path: str) -> str:
        pathspec = ("--", self._repository.path_in_git(path))
        if path != self._path:
            self._repository.fetch_versions(sha, path)
        touch = self._repository.run("rev-list", "-1", sha, *pathspec).decode().strip()
        if not touch:  # its name holds the very text that stands for an undecodable byte
            raise InputError(f"git's log has no path {path!r}: follow it in stored bundles")
        if path != self._path or touch not in self._earlier:
            lines = self._repository.run("rev-list", "--parents", touch, *pathspec).decode()
            rows = map(str.split, lines.splitlines())
            self._path, self._earlier = path, {commit: parents for commit, *parents in rows}
        return touch

    def _oldest_unchanged(
        self, sha: str, function: ChunkRef, *, by_text: bool
    ) -> tuple[str, ChunkRef]:
        """Step back while a parent has the function as it is. With `by_text`, unparsed."""
        start, path = (sha, function), function.file.path
        file = self._repository.file_at(sha, path)
        assert file is not None
        landmarks = _Landmarks.of(function, file.read())
        parents = self._earlier[sha]
        while parents:
            parent, *parents = parents
            if (older := self._repository.file_at(parent, path)) is None:
                continue
            if not (by_text and landmarks.are_in(older.read())):
                if (same := self._unchanged_in(older, function)) is None:
                    continue
                landmarks = _Landmarks.of(same, older.read())
            sha, file, parents = parent, older, self._earlier[parent]
        if (same := self._unchanged_in(file, function)) is not None:
            return sha, same
        return self._oldest_unchanged(*start, by_text=False) if by_text else start

    def _unchanged_in(self, file: SourceFile, function: ChunkRef) -> ChunkRef | None:
        parsed = self._parsed(file)
        return unchanged_in(parsed, function) if parsed else None

    def _read(self, file: SourceFile) -> File | None:
        (result,) = self._reader.read([file])
        return result if isinstance(result, File) else None

    def _origin(self, commit: Commit, function: ChunkRef) -> tuple[str | None, Origin]:
        """Of a merge's parents, the one whose function is most like this one."""
        parents = self._repository.run("rev-parse", f"{commit.sha}^@").decode().split()
        if not parents:
            header = self._repository.read(commit.sha).partition(b"\n\n")[0]
            return None, Origin("added", doubt=_SHALLOW if b"\nparent " in header else None)

        def closeness(option: tuple[str, Origin]) -> tuple[bool, float]:
            old = option[1].predecessor
            return option[1].change is None, similarity(old, function).score if old else -1.0

        return max(((p, self._origin_in(p, commit, function)) for p in parents), key=closeness)

    def _origin_in(self, parent: str, commit: Commit, function: ChunkRef) -> Origin:
        path, settings = function.file.path, self._reader.settings
        file = self._repository.file_at(parent, path)
        parsed = self._parsed(file) if file else None
        if parsed and (origin := plain_origin([parsed], function)):
            return origin
        base = self._repository.resolve(parent)
        old, new = self._repository.differences(base, commit, settings)
        if file is None:  # a moved folder may hold thousands of files, and one of this name
            name, remaining = path.rpartition("/")[2], {f.path for f in new.files}
            gone = (f for f in old.files if f.path not in remaining)
            namesakes = [f for f in gone if f.path.rpartition("/")[2] == name]
            parsed = self._parsed(namesakes[0]) if len(namesakes) == 1 else None
            if parsed and (origin := plain_origin([parsed], function)):
                return origin
        return origin_among(self._reader.compare(old, new, base), function)


@dataclass(frozen=True, slots=True)
class _Landmarks:
    """A function's bytes with the lines beside it, and the first lines of what encloses it."""

    text: bytes
    headers: tuple[bytes, ...]
    ends_file: bool

    @staticmethod
    def of(function: ChunkRef, content: bytes) -> "_Landmarks":
        fragment = function.fragment
        begin = content[: fragment.begin_byte].rstrip().rfind(b"\n") + 1
        following = _NEXT_LINE.match(content, fragment.end_byte)
        end = following.end() if following else len(content)
        headers, around = [], function.parent
        while around is not None and around.parent is not None:
            start, name = around.fragment.begin_byte, around.fragment.symbol.encode()
            headers.append(content[start : content.find(name, start) + len(name) + 1])
            around = around.parent
        return _Landmarks(content[begin:end], tuple(headers), end == len(content))

    def are_in(self, content: bytes) -> bool:
        offset = content.find(self.text)
        if offset < 0 or (self.ends_file and offset + len(self.text) != len(content)):
            return False
        return all(header in content[: offset + len(self.text)] for header in self.headers)
