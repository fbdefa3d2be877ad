"""Check the chunker on real code, language by language.

    python benchmarks/hash_audit.py FOLDER...
    python benchmarks/hash_audit.py FOLDER --reformatted COPY

The first form counts files with parse errors, bytes that break the tokens' invariant, and chunks
that hash differently alone than in their file. The second compares a folder with a copy that a
formatter has rewritten, and groups the hashes that moved by the first edit to their tokens.
It exits 1 if the invariant fails, or if a hash moves with no edit but to layout.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from clonegraph.errors import AnalysisError
from clonegraph.model import FileAnalysis, Fragment, Role, SourceText
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker, semantic_hash

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.token_coverage import violations

CHUNKER = TreeSitterChunker()
LAYOUT_ONLY = "layout only"


class Tally:
    """Counts by language and column, with the places that were counted."""

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.places: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, language: str, column: str, place: str | None = None) -> None:
        self.counts[language][column] += 1
        if place:
            self.places[language, column].append(place)

    def show(self, columns: list[str], examples: int) -> None:
        print("| Language |", " | ".join(columns), "|")
        print("|---" * (len(columns) + 1) + "|")
        for language, counts in sorted(self.counts.items()):
            print(f"| {language} |", " | ".join(f"{counts[name]:,}" for name in columns), "|")
        ordered = sorted(self.places.items(), key=lambda item: (item[0][0], -len(item[1])))
        for (language, column), places in ordered if examples else ():
            print(f"\n{language}, {column} ({len(places):,}):", *places[:examples], sep="\n  ")


def analyses(folder: Path, wanted: list[str] | None) -> Iterator[tuple[Path, bytes, FileAnalysis]]:
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or path.is_symlink() or {".git", "site-packages"} & {*path.parts}:
            continue
        content = path.read_bytes()
        language = CHUNKER.detect(path.as_posix(), content)
        if b"\0" in content or (wanted and language not in wanted):
            continue
        try:
            yield path, content, CHUNKER.analyze(content, language)
        except AnalysisError as error:
            print(f"skipped {path}: {error}", file=sys.stderr)


def audit(folders: list[Path], wanted: list[str] | None, examples: int) -> bool:
    tally = Tally()
    for path, content, analysis in (a for folder in folders for a in analyses(folder, wanted)):
        language, (file, *definitions) = analysis.language, analysis.fragments
        tally.add(language, "Files")
        if file.has_errors:
            tally.add(language, "With parse errors", str(path))
        for fault in violations(content, language, analysis.tokens):
            tally.add(language, "Invariant violations", f"{path}: {fault}")
        text = SourceText(content)
        for chunk in definitions:
            tally.add(language, "Definitions")
            place = f"{path}:{chunk.begin_line} {chunk.symbol}"
            if chunk.canonical is None:
                tally.add(language, "No canonical hash")
            alone = semantic_hash(text.between(chunk.begin_byte, chunk.end_byte), language)
            if alone != chunk.lexical:
                column = "Differ alone, with errors" if chunk.has_errors else "Differ alone"
                tally.add(language, column, place)
    for counts in tally.counts.values():
        counts["%"] = round(100 * counts["With parse errors"] / counts["Files"])
    columns = ["Files", "With parse errors", "%", "Invariant violations", "Definitions"]
    tally.show(
        [*columns, "No canonical hash", "Differ alone", "Differ alone, with errors"], examples
    )
    return not any(counts["Invariant violations"] for counts in tally.counts.values())


def compare(folder: Path, copy: Path, wanted: list[str] | None, examples: int) -> bool:
    tally = Tally()
    for path, content, before in analyses(folder, wanted):
        language = before.language
        twin = copy / path.relative_to(folder)
        if not twin.is_file():
            print(f"skipped {path}: it is not in {copy}", file=sys.stderr)
            continue
        if (rewritten := twin.read_bytes()) == content:
            continue
        after = CHUNKER.analyze(rewritten, language)
        if _names(before) != _names(after):
            tally.add(language, "Files cut differently", str(path))
            continue
        for old, new in zip(before.fragments, after.fragments, strict=True):
            tally.add(language, "Chunks")
            place = f"{path}:{old.begin_line} {old.symbol}"
            if old.exact != new.exact:
                tally.add(language, "Rewritten")
            if (old.canonical is None) != (new.canonical is None):
                tally.add(language, "Parses in one only", place)
            elif old.canonical != new.canonical:
                unexplained = old.lexical == new.lexical or language == "python"
                tally.add(language, "Canonical moved", place if unexplained else None)
            if old.lexical != new.lexical:
                tally.add(language, "Lexical moved")
                edit = _first_edit(_words(before, old), _words(after, new))
                if edit == LAYOUT_ONLY and (old.has_errors or new.has_errors):
                    edit = "layout in code that does not parse"
                tally.add(language, edit, place)
    columns = ["Chunks", "Rewritten", "Lexical moved", LAYOUT_ONLY, "Canonical moved"]
    tally.show([*columns, "Parses in one only", "Files cut differently"], examples)
    return not any(counts[LAYOUT_ONLY] for counts in tally.counts.values())


def _names(analysis: FileAnalysis) -> list[tuple[str, str]]:
    return [(chunk.kind, "".join(chunk.symbol.split())) for chunk in analysis.fragments]


def _words(analysis: FileAnalysis, chunk: Fragment) -> list[tuple[str, int]]:
    own = slice(chunk.first_token, chunk.end_token)
    tokens = zip(analysis.tokens.texts[own], analysis.tokens.roles[own], strict=True)
    return [(text, role) for text, role in tokens if role != Role.LAYOUT]


def _first_edit(old: list[tuple[str, int]], new: list[tuple[str, int]]) -> str:
    for (was, role), (now, new_role) in zip([*old, ("", 0)], [*new, ("", 0)], strict=False):
        if was == now:
            continue
        for mark in ",;(){}":
            if mark in (was, now):
                return f"`{mark}` {'removed' if was == mark else 'added'}"
        if Role.LITERAL in (role, new_role):
            return "a literal changed or moved"
        squeezed = ["".join(text for text, _ in words).split() for words in (old, new)]
        is_layout = "".join(squeezed[0]) == "".join(squeezed[1])
        return LAYOUT_ONLY if is_layout else "other tokens changed or moved"
    return LAYOUT_ONLY


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--reformatted", type=Path, metavar="COPY")
    parser.add_argument("--language", action="append", help="only this one; may be repeated")
    parser.add_argument("--examples", type=int, default=3, help="places to list for each finding")
    options = parser.parse_args()
    for folder in [*options.folders, *filter(None, [options.reformatted])]:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if not options.reformatted:
        return 0 if audit(options.folders, options.language, options.examples) else 1
    if len(options.folders) > 1:
        parser.error("--reformatted compares one folder with its copy")
    folder, copy = options.folders[0], options.reformatted
    return 0 if compare(folder, copy, options.language, options.examples) else 1


if __name__ == "__main__":
    sys.exit(main())
