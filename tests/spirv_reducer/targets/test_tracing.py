import os
from pathlib import Path

import pytest

from spirv_reducer.process.trial import lone_trial
from spirv_reducer.signatures.site import differ
from spirv_reducer.targets.command import Command
from tests.support.checks import write_script
from tests.support.crashing import NEEDS_GDB, build_tool

pytestmark = [NEEDS_GDB, pytest.mark.usefixtures("scratch")]


def site_of(module=b"one ", command="./tool {}"):
    with lone_trial(module, 10) as trial:
        return Command(command).trace(trial)


# Each is a statement, with two things for @ that make it crash in two places.
CRASHES = {
    "a bad store": ("@(0);", "first", "second"),
    "on a thread": ("on_thread(@);", "first", "second"),
    "inside the C library": ("size = strlen(nowhere + @);", "1", "2"),
    "abort": ("if (size > @) abort();", "0", "0"),
    "a call of null": ("nothing(); size = @;", "1", "2"),
    "a trap": ("raise(SIGTRAP); size = @;", "1", "2"),
    "a handler that raises it again": ("signal(SIGSEGV, raise_again); @(0);", "first", "second"),
    "a handler that exits": ("signal(SIGSEGV, quit); @(0);", "first", "second"),
}


@pytest.mark.parametrize(("crash", "one", "other"), CRASHES.values(), ids=list(CRASHES))
def test_a_site_is_the_same_in_each_run_and_differs_from_another(crash, one, other):
    build_tool(f'if (has("one")) {{ {crash.replace("@", one)} }} {crash.replace("@", other)}')
    site = site_of(b"one ")
    assert (site.library, site.is_overflow) == ("tool", False)
    assert site == site_of(b"and one ")
    assert differ(site, site_of(b"two "))


def test_a_stack_overflow_has_one_site_wherever_the_stack_runs_out():
    build_tool("overflow(16 * size);")
    (site,) = {site_of(b"word" * words) for words in range(1, 7)}
    assert (site.library, site.is_overflow) == ("tool", True)


COMMANDS = [
    "./wrapper.sh {}",
    "cat {} | cksum | ./tool {} | cat",
    "x=$(ls | wc -l) && timeout 50 ./tool {}; exit 1",
    "sleep 50 & ./tool '{}'",
    "cat\n./tool {} # a comment",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_crash_is_found_in_any_process_of_the_command(command, monkeypatch):
    build_tool("first(0);")
    write_script(Path("wrapper.sh"), '[ "$SHELL" = /no/shell ] && ./tool "$@"')
    expected = site_of()
    monkeypatch.setenv("SHELL", "/no/shell")
    assert site_of(command=command) == expected
    assert expected.library == "tool"


def test_offsets_in_two_builds_are_not_compared():
    build_tool("first(0);")
    before = site_of()
    build_tool("first(0);", padding=9)
    after = site_of()
    assert (before.offset != after.offset, differ(before, after)) == (True, False)


def test_there_is_no_site_without_a_crash_or_without_a_working_gdb(monkeypatch):
    build_tool("first(0);")
    assert site_of(command="sleep 50 & exit 139 # {}") is None
    write_script(Path("gdb"), "echo 'ptrace: Operation not permitted.' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    assert site_of() is None
