from dataclasses import replace

import pytest

from clonegraph import Settings
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.path_kinds import PathRules
from support.near import file_of

USUAL = {
    "source": "api-spec.yaml bridge-spec.xsd"
    " src/contest.py latest/a.go attest.c Testament.java LicenseKey.java license.py"
    " com/example/A.java src/bootstrap.js sampler.py migrations/runner.py"
    " app/docs/page.ts doc/man.go app/deps/graph.py api/external/client.py"
    " debug/stack.go distance/a.js",
    "test": "tests/a.py test_a.py a_test.go a.spec.ts src/ATest.java App.Tests/A.cs __tests__/a.js"
    " t/unit/common.py benches/a.rs ParseBenchmark.java __benchmarks__/a.ts a.bench.ts"
    " __testfixtures__/a.ts features/a.feature testing/a.py src/a.snap fuzzers/a.c",
    "vendored": "pip/_vendor/a.py third_party/tests/a.c node_modules/a.js LICENSE x/LICENSE-MIT"
    " static/jquery.js js/jquery-ui.js www/chart-2.9.4.js static/bootstrap/js/modal.js"
    " deps/lua/a.c include/fmt/bundled/core.h rpc/deps/parson/a.c external-crates/a.rs"
    " style/bulma/a.sass",
    "example": "examples/a.py src/Button.stories.tsx demo/app.js docs_src/a.py docs/code/a.c"
    " docs-site/a.js guide/a.md Sources/Kit.docc/a.swift debug/map.html",
    "migration": "shop/migrations/0002_add.py db/migrate/2020_a.rb prisma/migrations/01_a/up.sql"
    " migrations/Version20240310.php",
    "asset": "icons/a.svg Forms/Main.de.resx fastlane/metadata/en/title.txt",
    "generated": "dist/a.js web/dist/esm/a.d.ts pkg/generated/a.go acme/docs/make.bat"
    " io/client-dist/a.js",
}


def at(path, nature="source"):
    return replace(file_of(""), path=path, nature=nature)


@pytest.mark.parametrize("category", USUAL)
def test_usual_names_give_the_category(category):
    paths = USUAL[category].split()
    assert {p: PathRules(Settings()).category(at(p)) for p in paths} == dict.fromkeys(
        paths, category
    )


def test_settings_add_to_the_usual_names_and_take_from_them():
    rules = PathRules(Settings(tests=("checks/",), vendored=("libs/", "!vendor/ours/")))
    paths = "checks/a.py", "libs/a.py", "vendor/ours/a.py", "vendor/theirs/a.py"
    assert list(map(rules.category, map(at, paths))) == ["test", "vendored", "source", "vendored"]


def test_generated_code_is_generated_wherever_it_is():
    assert PathRules(Settings()).category(at("tests/a_pb2.py", "generated")) == "generated"


def test_the_nearest_gitattributes_say_what_is_generated_or_vendored():
    files = {
        ".gitattributes": b"# note\napi/*.py text linguist-generated\n"
        b"libs/** linguist-vendored=true\n"
        b"vendor/** -linguist-vendored\n",
        "libs/ours/.gitattributes": b"*.py linguist-vendored=false\n",
    }
    rules = PathRules(Settings(), attributes=Attributes(files.get))
    expected = {"api/a.py": "generated", "libs/x/a.py": "vendored"}
    expected |= dict.fromkeys(("libs/ours/a.py", "vendor/a.py", "a.py"), "source")
    assert {path: rules.category(at(path)) for path in expected} == expected
