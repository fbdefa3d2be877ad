"""Every supported Python gives the same canonical form to the code that it can parse."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import clonegraph.plugins
from clonegraph.model import SourceText
from support import python_forms as program
from support.hashes import CHUNKER, FIXTURES, STANDARD_MODULES, python_forms

MINORS = [11, 12, 13]


def interpreter(minor):
    if minor == sys.version_info.minor:
        return sys.executable
    installed = Path(sys.base_prefix).parent.glob(f"*3.{minor}*/bin/python3.{minor}")
    for path in [*sorted(installed), *filter(None, [shutil.which(f"python3.{minor}")])]:
        if subprocess.run([path, "-c", ""], capture_output=True).returncode == 0:
            return path
    pytest.skip(f"Python 3.{minor} is not installed")


def forms_on(minor, contents):
    files = [
        (SourceText(content), CHUNKER.analyze(content, "python", defer_canonical=True).fragments)
        for content in contents
    ]
    folders = clonegraph.__path__[0], clonegraph.plugins.__path__[0]
    command = [interpreter(minor), "-I", "-B", program.__file__, *folders]
    done = subprocess.run(command, input=pickle.dumps(files), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("minor", [m for m in MINORS if m != sys.version_info.minor])
def test_another_python_gives_the_same_forms(minor):
    paths = [FIXTURES / "python" / "syntax.py", *STANDARD_MODULES[2:]]
    theirs = forms_on(minor, [path.read_bytes() for path in paths])
    assert None not in theirs[0]
    for path, forms in zip(paths, theirs, strict=True):
        for form, ours in zip(forms, python_forms(path.read_text("utf-8")), strict=True):
            assert form in (ours, None)  # an older Python may lack a newer library's syntax


@pytest.mark.parametrize("minor", MINORS)
def test_newer_syntax_has_one_form_wherever_it_parses(minor):
    (forms,) = forms_on(minor, [(FIXTURES / "python" / "syntax_3_12.py").read_bytes()])
    assert forms[-1] == "def $0($1):\n    return $1"
    if minor == 11:
        assert set(forms[:-1]) == {None}
        return
    assert forms[1].split("\n") == [
        "def $0[T: (int, str), *Rest, **Options]($1: list[T], $2=None) -> T:",
        "    type $3 = list[T]",
        "    $4: $3 = $1",
        r"    return f'{$4['k']} {'\n'.join($4)} {f'{$2}'}'",
    ]
    assert forms[2].replace("\n\n", "\n").split("\n") == [
        "def $0($1, $2):",
        "    def $3[T]($5: T=$1) -> $2:",
        "        return T",
        "    class $4[U](Base[U]):",
        "        T = 1",
        "        def get[V]($6, $7: T) -> $4[V]:",
        "            return ($1, U)",
        "    return ($3, $4)",
    ]
