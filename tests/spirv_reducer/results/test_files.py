import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.results import files
from spirv_reducer.results.files import ResultFolder, write_atomically
from tests.support.checks import eventually, python_running

OLD, NEW = {"a": b"old", "b": b"old"}, {"a": b"new", "b": b"new"}
SAVES_FOR_EVER = """
import itertools, sys
from pathlib import Path
from spirv_reducer.results.files import ResultFolder

with ResultFolder(Path(sys.argv[1])) as folder:
    for number in itertools.count():
        folder.save(dict.fromkeys("ab", bytes([number % 256]) * 100_000))
"""
DIES_IN_A_SAVE = """
import os, sys
from pathlib import Path
from spirv_reducer.results.files import ResultFolder

def die_at_b(event, arguments):
    if event == sys.argv[2] and str(arguments[0]).endswith("/b"):
        os.kill(os.getpid(), 9)

with ResultFolder(Path(sys.argv[1])) as folder:
    folder.save(dict.fromkeys("ab", b"old"))
    sys.addaudithook(die_at_b)
    folder.save(dict.fromkeys("ab", b"new"))
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my result"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@contextmanager
def disk_with_room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_file_is_replaced_through_its_link(tmp_path, out):
    out.write_bytes(b"old")
    (tmp_path / "link").symlink_to(out)
    write_atomically(tmp_path / "link", b"new")
    assert contents(tmp_path) == {out.name: b"new", "link": b"new"}


def test_standard_output_is_written_and_not_replaced(capfdbinary):
    write_atomically(Path("/dev/stdout"), b"data")
    assert capfdbinary.readouterr().out == b"data"


def test_a_full_disk_leaves_a_file_as_it_was(tmp_path, out):
    out.write_bytes(b"old")
    with pytest.raises(ShrinkError, match=r"cannot write .*my result"), disk_with_room_for(10):
        write_atomically(out, bytes(100))
    assert contents(tmp_path) == {out.name: b"old"}


def test_a_save_replaces_and_removes_only_what_it_names(tmp_path, out):
    with ResultFolder(out) as folder:
        folder.save(OLD | {"stale": b""})
        folder.save({"a": b"new"}, remove=["stale", "absent"])
    assert contents(out) == OLD | {"a": b"new"}
    assert list(tmp_path.iterdir()) == [out]


def test_a_full_disk_leaves_the_last_result_whole(out):
    with ResultFolder(out) as folder:
        folder.save(OLD)
        with pytest.raises(ShrinkError, match=r"cannot write .*result/b"), disk_with_room_for(10):
            folder.save({"a": b"new", "b": bytes(100)}, remove=["a"])
        assert contents(out) == OLD
        folder.save(NEW)
    assert contents(out) == NEW


def test_a_folder_in_the_way_leaves_the_last_result_whole(out):
    with ResultFolder(out) as folder:
        folder.save({"a": b"old"})
        (out / "b").mkdir()
        with pytest.raises(ShrinkError, match="it is a folder"):
            folder.save(NEW)
    assert (out / "a").read_bytes() == b"old"


@pytest.mark.parametrize("name", ["", "inside"])
def test_an_unwritable_output_is_a_short_error(out, name):
    out.write_bytes(b"a file")
    with pytest.raises(ShrinkError, match="cannot write"), ResultFolder(out / name):
        pass


def test_two_runs_cannot_share_a_folder(out, monkeypatch):
    monkeypatch.setattr(files, "_LOCK_PAUSES", (0,))
    with ResultFolder(out), pytest.raises(UsageError, match="in use"), ResultFolder(out):
        pass


def test_a_copy_taken_at_any_moment_has_every_file_whole(out):
    with python_running(SAVES_FOR_EVER, out):
        eventually((out / "b").exists)
        versions = set()
        while len(versions) < 50:
            copy = contents(out)
            assert sorted(copy) == ["a", "b"]
            assert all(data == data[:1] * 100_000 for data in copy.values())
            versions.add(copy["a"][0])


@pytest.mark.parametrize(("event", "expected"), [("open", OLD), ("os.rename", NEW)])
def test_a_kill_in_a_save_leaves_all_of_it_or_none(tmp_path, out, event, expected):
    with python_running(DIES_IN_A_SAVE, out, event) as run:
        assert run.wait() == -signal.SIGKILL
    eventually(lambda: list(tmp_path.iterdir()) == [out])
    assert contents(out) == expected
