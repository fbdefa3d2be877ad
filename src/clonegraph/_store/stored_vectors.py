"""The stored vectors of some bundles, and what they lack. Reading them needs no model."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from clonegraph._analysis.embedding_models import embedder, model_name
from clonegraph._core.bundles import StoredBundle
from clonegraph._match.chunk_index import ChunkKey
from clonegraph._match.vectors import Vectors
from clonegraph._store import vector_tables as tables
from clonegraph._store.store import Snapshot
from clonegraph.errors import UnavailableError

_NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class StoredModel:
    name: str
    identity: str | None  # None if nothing was embedded with it


@dataclass(frozen=True, slots=True)
class VectorIndex:
    vectors: Vectors
    chunks: Mapping[str, list[ChunkKey]]  # by lexical hash

    def close_to(self, vector: bytes, threshold: float) -> Iterator[tuple[list[ChunkKey], float]]:
        """The chunks of each vector that is this close, with its cosine, closest first."""
        for lexical, cosine in self.vectors.close_to(vector, threshold):
            yield self.chunks[lexical], cosine


def stored_vectors(view: Snapshot, bundles: Collection[StoredBundle], typed: str | None) -> Vectors:
    """The vectors of all these bundles' functions, or an error that says how to get them."""
    return _load(view, bundles, complete_model(view, bundles, typed)).vectors


def complete_model(
    view: Snapshot, bundles: Collection[StoredBundle], typed: str | None
) -> StoredModel:
    model = best_model(view, bundles, typed)
    if (gap := describe_gap(view, bundles, model)) is not None:
        raise UnavailableError(f"level embedding cannot be checked: {gap}")
    return model


def best_model(view: Snapshot, bundles: Collection[StoredBundle], typed: str | None) -> StoredModel:
    """The model named, else the one that has seen most of these bundles, the default if tied."""
    identities = tables.models(view.db)
    names = [model_name(typed), *(identities if typed is None else ())]
    models = [StoredModel(name, identities.get(name)) for name in names]
    return min(models, key=lambda model: sum(_unseen(view, bundles, model).values()))


def describe_gap(
    view: Snapshot, bundles: Collection[StoredBundle], model: StoredModel
) -> str | None:
    """What the model has not seen of these bundles, and the remedy. None if it has seen all."""
    unseen = _unseen(view, bundles, model)
    if not unseen:
        return None
    listed = ", ".join(
        f"{count:,} in {name}" for name, count in list(unseen.items())[:_NAMES_SHOWN]
    )
    if len(unseen) > _NAMES_SHOWN:
        listed += f", and more in {len(unseen) - _NAMES_SHOWN} other bundles"
    others = [name for name, known in tables.models(view.db).items() if known != model.identity]
    incomparable = f"; vectors of {', '.join(others)} cannot be compared with it" if others else ""
    flag = "" if model.name == model_name(None) else f" --model {shlex.quote(model.name)}"
    remedy = f"run `clonegraph index` (or `import`) again with `--embed{flag}`"
    if (missing := embedder().missing()) is not None:
        remedy = f"{missing}, then {remedy}"
    return f"functions were not embedded with {model.name} ({listed}){incomparable}: {remedy}"


def vector_index(
    view: Snapshot, bundles: Collection[StoredBundle], model: StoredModel
) -> VectorIndex:
    return view.keep(
        ("vectors", _ids(bundles), model.identity), lambda: _load(view, bundles, model)
    )


def _load(view: Snapshot, bundles: Collection[StoredBundle], model: StoredModel) -> VectorIndex:
    packed = {}
    chunks = defaultdict(list)
    for found in tables.functions(view.db, _ids(bundles), model.identity, embedded=True):
        assert found.vector is not None
        packed[found.lexical] = found.vector
        chunks[found.lexical].append((found.analysis_id, found.ordinal))
    return VectorIndex(Vectors(packed), dict(chunks))


def _unseen(
    view: Snapshot, bundles: Collection[StoredBundle], model: StoredModel
) -> dict[str, int]:
    """How many functions of each bundle the model has yet to see, in order of name."""
    ids = _ids(bundles)

    def count() -> dict[str, int]:
        functions = tables.functions(view.db, ids, model.identity, embedded=False)
        by_analysis = Counter(function.analysis_id for function in functions)
        by_bundle: Counter[str] = Counter()
        for file in view.files_with_analyses(by_analysis):
            if file.bundle_id in ids:
                by_bundle[view.bundles[file.bundle_id].name] += by_analysis[file.analysis_id]
        return dict(sorted(by_bundle.items()))

    return view.keep(("unseen", ids, model.identity), count)


def _ids(bundles: Collection[StoredBundle]) -> frozenset[int]:
    return frozenset(bundle.id for bundle in bundles)
