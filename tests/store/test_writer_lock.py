"""Earlier releases take an `flock` on `writer.lock`, and must never write beside this one."""

import fcntl

import pytest

from clonegraph._store.writer import writing


def test_a_writer_and_an_flock_on_the_lock_file_exclude_each_other(store):
    store.directory.mkdir(parents=True, exist_ok=True)
    path = store.directory / "writer.lock"
    stages = []
    with path.open("a") as earlier:
        fcntl.flock(earlier, fcntl.LOCK_EX)

        def release(stage, *_):
            stages.append(stage)
            fcntl.flock(earlier, fcntl.LOCK_UN)

        with writing(store, release):
            assert stages == ["Waiting for another writer"]
            with pytest.raises(BlockingIOError):
                fcntl.flock(earlier, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(earlier, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert path.exists()  # a waiter on a deleted file would hold a lock that nobody else sees
