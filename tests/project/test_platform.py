import re
import subprocess
import sys

import pytest

from support.trees import FIXTURES

ROOT = FIXTURES.parent
POSIX_ONLY = re.compile(
    r"^\s*(import|from) (fcntl|resource|termios|pwd|grp|pty|tty)\b"
    r"|\b(setitimer|killpg|sched_getaffinity|start_new_session|preexec_fn|process_group\b)"
    r"|\b(O_NOFOLLOW|O_NONBLOCK|SIG(ALRM|PROF|KILL|PIPE|HUP|CHLD))\b"
    r"|\bos\.(fork|setsid|nice|getuid|set_blocking|mkfifo)\b",
    re.MULTILINE,
)
# Windows has neither module.
AS_ON_WINDOWS = "import sys; sys.modules.update(fcntl=None, resource=None)\n"


def as_on_windows(code, *arguments, cwd):
    command = [sys.executable, "-c", AS_ON_WINDOWS + code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def test_one_module_holds_every_posix_only_call():
    files = [file for top in ("src", "frontend", "plugins") for file in (ROOT / top).rglob("*.py")]
    found = [file for file in files if POSIX_ONLY.search(file.read_text())]
    assert found == [ROOT / "src/clonegraph/_core/posix.py"]


@pytest.mark.parametrize("arguments", [["scan", "."], ["bundles"], ["serve"]], ids=str)
def test_the_command_line_says_that_windows_is_unsupported(arguments, tmp_path):
    done = as_on_windows("from clonegraph.__main__ import main; main()", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert re.fullmatch("error: Windows is not supported: .*\n", done.stderr)


def test_every_public_name_says_that_windows_is_unsupported(tmp_path):
    code = """
import clonegraph, clonegraph.errors
for name in clonegraph.__all__:
    try:
        print(getattr(clonegraph, name))
    except clonegraph.errors.UnavailableError as error:
        print(str(error).partition(":")[0])
"""
    lines = as_on_windows(code, cwd=tmp_path).stdout.splitlines()
    assert set(lines) == {"Windows is not supported"}
