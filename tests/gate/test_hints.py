import random

import pytest

import clonegraph
from clonegraph._match.names import NameIndex, name_signal
from support.gate import in_class
from support.trees import write_tree

UPLOAD = """\
def upload(blob, bucket):
    session = open_session(bucket.region, retries=3)
    signed = sign_request(session, blob.key)
    for part in split_parts(blob, 1024):
        session.queue.append((signed, part, len(part)))
    return finish_transfer(session)
"""
SEND = """\
def dispatch(job):
    try:
        with open_session(job) as link:
            while not finish_transfer(sign_request(link, [x.y for x in job.z if x])):
                yield job.state
    except KeyError as error:
        raise Lost(job.name) from error
"""
STUB = "def {}(text):\n    return text + {}\n"


@pytest.fixture(scope="module")
def hints(tmp_path_factory):
    root = tmp_path_factory.mktemp("hints")
    names = ("parse_iso_date", "calcular_préstamo", "main", "__init__", "run", "test_dates")
    files = {
        "names.py": "".join(STUB.format(name, n) for n, name in enumerate(names)),
        "classes.py": "class UserCache:\n    size = 1\n",
        "shapes.py": "".join(in_class(f"S{n}", STUB.format("area", n)) for n in range(9)),
        "upload.py": UPLOAD,
    }
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, write_tree(root / "app", files))

        def hints(code, **options):
            options |= {"language": "python", "on_duplicate": "block"}
            report = clonegraph.check_code(store, code, **options)
            assert (report.status, report.blocked) == ("clear", False)
            return [(hint.symbol, *hint.matched_on) for hint in report.hints]

        yield hints


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("parseISODate", [("parse_iso_date", "name")]),
        ("_PARSE_ISO_DATE", [("parse_iso_date", "name")]),
        ("calcularPrestamo", [("calcular_préstamo", "name")]),
        ("parse_date", [("parse_iso_date", "name_words")]),
        ("parse_iso_time", []),
        ("user_cache", []),
        ("main", []),
        ("__init__", []),
        ("run", []),
        ("test_dates", []),
    ],
)
def test_names_hint_among_chunks_of_one_kind(hints, name, expected):
    assert hints(STUB.format(name, "'new'")) == expected


def test_a_class_hints_at_a_class(hints):
    assert hints("class user_cache:\n    limit = 2\n") == [("UserCache", "name")]


def test_a_method_that_many_classes_have_is_no_hint(hints):
    assert hints(in_class("Circle", STUB.format("area", "'new'"))) == []


def test_a_function_is_no_hint_for_its_own_next_version(hints):
    assert hints(STUB.format("parse_iso_date", "'new'"), path="names.py") == []


def test_three_shared_uncommon_calls_hint_in_a_substantial_body(hints):
    assert hints(SEND) == [("upload", "calls")]
    assert hints(SEND.replace("sign_request", "len")) == []
    assert hints("def go(x):\n    finish_transfer(sign_request(open_session(x)))\n") == []


def test_the_name_index_finds_what_comparing_every_name_finds():
    chance = random.Random(1)
    words = ["get", "user", "users", "name", "by", "id", "straße", "é", "url", "2"]

    def name():
        chosen = chance.choices(words, k=chance.randint(1, 5))
        return chance.choice(("_".join(chosen), "".join(map(str.title, chosen)), "".join(chosen)))

    names = list(dict.fromkeys(name() for _ in range(400)))
    index = NameIndex(names)
    for asked in names[:80]:
        expected = [(other, *signal) for other in names if (signal := name_signal(asked, other))]
        assert list(index.like(asked)) == expected
