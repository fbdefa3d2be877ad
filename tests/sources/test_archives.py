import gzip
import io
import tarfile
import zipfile

import pytest

import clonegraph
from clonegraph._sources import archive
from clonegraph._sources.folder import list_path
from clonegraph.errors import InputError
from support.functions import TOTAL

SETTINGS = clonegraph.Settings(jobs=1, min_tokens=10)
FILES = {"shop/a.py": TOTAL, "shop/b.py": TOTAL}


def packed(path, files):
    """A `None` content makes a symbolic link."""
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w") as out:
            for name, text in files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o120777 if text is None else 0o100644) << 16
                out.writestr(entry, text or "", zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(path, "w" if path.suffix == ".tar" else f"w:{path.suffix[1:]}") as out:
            for name, text in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(text or "")
                entry.type = tarfile.SYMTYPE if text is None else tarfile.REGTYPE
                out.addfile(entry, io.BytesIO((text or "").encode()))
    return path


@pytest.mark.parametrize("name", ["s.whl", "s.zip", "s.tar", "s.tar.gz", "s.tar.bz2", "s.tar.xz"])
def test_an_archive_lists_its_files_and_nothing_is_unpacked(tmp_path, name):
    listing = list_path(packed(tmp_path / name, FILES), SETTINGS)
    assert {file.path: file.read().decode() for file in listing.files[::-1]} == FILES
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_index_and_scan_read_an_archive_as_a_folder(tmp_path, store):
    path = packed(tmp_path / "shop-1.0.tar.gz", FILES)
    report = clonegraph.index(store, path, settings=SETTINGS)
    assert (report.bundle, report.files) == ("shop-1.0", 2)
    (group,) = clonegraph.scan(path, settings=SETTINGS).groups
    assert [(m.bundle, m.path) for m in group.members] == [(str(path), name) for name in FILES]
    with pytest.raises(InputError, match="no revisions"):
        clonegraph.index(store, path, revisions=["v1"])


@pytest.mark.parametrize("name", ["s.zip", "s.tar.gz"])
def test_odd_members_are_listed_as_skipped_and_the_settings_apply(tmp_path, name):
    odd = dict.fromkeys(("../up.py", "/root.py", "a/../../b.py", "C:/x.py", "..\\w.py"), "x = 1")
    files = {"./ok.py": "x = 1", "link.py": None, "big.py": "#" * 200, "docs/c.py": "x", **odd}
    settings = clonegraph.Settings(max_file_size=100, exclude=("docs/",))
    listing = list_path(packed(tmp_path / name, files), settings)
    assert [file.path for file in listing.files] == ["ok.py"]
    assert {skip.path: skip.kind for skip in listing.skipped} == {
        **dict.fromkeys(odd, "unreadable"),
        "link.py": "symbolic link",
        "big.py": "oversized",
    }
    assert listing.ignored == 1


@pytest.mark.parametrize("name", ["s.zip", "s.tar.gz"])
def test_an_archive_over_the_limits_is_refused(tmp_path, name, monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 1 << 16)
    with pytest.raises(InputError, match="expands to over 100 times"):
        list_path(packed(tmp_path / name, {"a.py": " " * 2_000_000}), SETTINGS)
    monkeypatch.setattr(archive, "MOST_MEMBERS", 1)
    with pytest.raises(InputError, match="over 1 members"):
        list_path(packed(tmp_path / name, FILES), SETTINGS)


def test_a_huge_tar_header_is_not_read_into_memory(tmp_path):
    with pytest.raises(InputError, match="header is too long"):
        list_path(packed(tmp_path / "s.tar.gz", {"a" * 2_000_000: "x"}), SETTINGS)


def test_a_damaged_archive_is_an_error_and_not_a_shorter_listing(tmp_path):
    whole = packed(tmp_path / "s.tar", FILES).read_bytes()
    second = whole.index(b"shop/b.py")
    damaged = {
        "cut.tar": whole[:second],
        "header.tar": whole.replace(b"shop/b.py", b"shop/c.py"),
        "cut.tgz": gzip.compress(whole)[:100],
        "text.zip": b"not a zip",
        "empty.tar.xz": b"",
    }
    for name, content in damaged.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"cannot read the archive .*{name}"):
            list_path(tmp_path / name, SETTINGS)


def test_a_damaged_member_of_a_zip_costs_that_file_only(tmp_path):
    path = tmp_path / "s.zip"
    with zipfile.ZipFile(path, "w") as out:
        out.writestr("a.py", "first = 1")
        out.writestr("b.py", "second = 2")
    path.write_bytes(path.read_bytes().replace(b"first", b"FIRST"))
    report = clonegraph.chunks(path, settings=SETTINGS)
    assert [chunk.path for chunk in report.chunks] == ["b.py"]
    assert [(s.path, "damaged" in s.reason) for s in report.skipped] == [("a.py", True)]
