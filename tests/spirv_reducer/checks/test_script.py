import subprocess
from pathlib import Path

import pytest

from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.errors import UsageError
from tests.support.checks import started, write_script

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize(
    "text",
    ["a check", "plain", "sh 'a check'", "grep -q bug", "true && LC_ALL=C grep -q bug", "! grep x"],
)
def test_runs_a_file_or_a_command_and_can_repeat_it(text):
    write_script(Path("a check"), 'grep -q bug "$1"')
    Path("plain").write_text('grep -q bug "$1"')
    Path("plain").chmod(0o755)
    check = ScriptCheck.parse(text)
    with started(check) as oracle:
        assert not oracle.ask(b"x")
    Path("a module").write_text("bug")
    assert subprocess.call(check.command_for(Path("a module").absolute()), shell=True) == 0


@pytest.mark.parametrize(
    ("contents", "mode", "cause"),
    [
        (b"#!/bin/sh\n", 0o644, "chmod"),
        (b"#!/bin/sh\r\n", 0o755, "CRLF"),
        (b"\xef\xbb\xbf#!/bin/sh\n", 0o755, "byte order mark"),
        (b"#!/no/shell\n", 0o755, "/no/shell"),
        (b"#!/bin/sh\nno-such-tool\n", 0o755, "not found"),
    ],
)
def test_says_why_a_script_cannot_run(contents, mode, cause):
    Path("check").write_bytes(contents)
    Path("check").chmod(mode)
    with pytest.raises(UsageError, match=cause), started(ScriptCheck.parse("check")):
        pass


@pytest.mark.parametrize("text", ["", "missing.sh", "grep 'unclosed", "."])
def test_refuses_what_is_no_command(text):
    with pytest.raises(UsageError):
        ScriptCheck.parse(text)


@pytest.mark.parametrize("text", ["./tool", "sh tool", "sh -c './tool \"$0\" >> log'"])
@pytest.mark.parametrize("padding", [0, 1_000_000])
def test_the_fingerprint_follows_the_programs_but_not_their_logs(text, padding):
    write_script(Path("tool"), "true" + " " * padding)
    before = ScriptCheck.parse(text).fingerprint()
    Path("log").write_text("more")
    assert ScriptCheck.parse(text).fingerprint() == before
    write_script(Path("tool"), "false" + " " * padding)
    assert ScriptCheck.parse(text).fingerprint() != before
