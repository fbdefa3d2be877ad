"""Chunks, their hashes, their triples and their embeddings."""

__all__ = ["register_with_codebase_mapper"]


def register_with_codebase_mapper() -> None:
    """Make codebase-mapper's own chunks gain the two semantic hashes, and their SHACL shapes.

    Call it after the host's `reset_registries()`, if that is called, and before its `emit()`.
    """
    from clonegraph.plugins.chunks_embeddings.codebase_mapper import register

    register()
