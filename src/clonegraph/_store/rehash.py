"""Analysing every stored source again."""

from collections.abc import Iterator

from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.workers import Workers
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.skips import Failure
from clonegraph._store import near_index
from clonegraph._store.packing import analyze_and_pack
from clonegraph._store.writer import Entry, Writer
from clonegraph.errors import StoreError


def rehash(writer: Writer, workers: Workers, progress: Progress | None) -> int:
    """Replace all analyses, and number the chunks again. Returns how many there are."""
    writer.graph.afresh = True
    files = {bundle.id: writer.files(bundle) for bundle in writer.bundles.values()}
    analyzed = _analyze_again(writer, workers, progress)
    for bundle_id, rows in files.items():
        writer.place_files(bundle_id, [Entry(f.path, f.id, f.nature, f.signature) for f in rows])
    return analyzed


def _analyze_again(writer: Writer, workers: Workers, progress: Progress | None) -> int:
    db = writer.db
    old = writer.analyses()
    if missing := {language for _, _, language in old} - set(chunker().languages()):
        raise StoreError(
            f"the store holds files in {', '.join(sorted(missing))}: install the plugin for that"
            " language again, or remove their bundles"
        )
    near_index.clear(db)
    db.execute("DELETE FROM fragments")
    db.execute("DELETE FROM analyses")

    def jobs() -> Iterator[AnalysisJob]:
        return (AnalysisJob(writer.content(sha256), language) for _, sha256, language in old)

    results = zip(old, workers.map(analyze_and_pack, jobs()), strict=True)
    for done, ((old_id, sha256, _), analysis) in enumerate(results):
        if progress is not None:
            progress("Hashing the stored sources", done, len(old))
        if isinstance(analysis, Failure):
            query = "SELECT repository, path FROM files WHERE analysis_id = ?"
            repository, path = db.execute(query, (old_id,)).fetchone()
            raise StoreError(f"nothing was rebuilt: {path} of {repository} {analysis.reason}")
        new_id = writer.add_analysis(sha256, analysis)
        db.execute("UPDATE files SET analysis_id = ? WHERE analysis_id = ?", (new_id, old_id))
    return len(old)
