"""What lasts from one run to the next: ids, the cases to file, marks and fixes."""

import re
import shutil
from pathlib import Path

import pytest

from spirv_reducer.groups.folder import open_triage
from tests.support.commands import ROOT, files_in, shrink
from tests.support.triage import RUN, triage_json, write_compiler, write_words

pytestmark = pytest.mark.usefixtures("scratch")


def triage(root):
    assert shrink("triage", root, "-o", "out", "-j", "1", *RUN).status == 0
    return groups()


def groups():
    return {group["signature"]: group for group in triage_json()["groups"]}


def standings():
    return {signature: group["standing"] for signature, group in groups().items()}


def test_a_second_folder_is_added_and_a_recheck_tells_what_is_fixed_or_back():
    write_compiler()
    write_words("monday/z", "boom")
    first = triage("monday")["SIGSEGV"]
    assert shrink("mark", "out", first["id"], "https://example.org/1").status == 0
    report = files_in("out/cases/z")

    write_words("tuesday/a", "boom")
    write_words("tuesday/z", "oops")
    crash, error = triage("tuesday").values()
    assert (crash["id"], crash["cases"], crash["new"]) == (first["id"], ["z", "a"], False)
    assert (crash["link"], error["cases"], error["new"]) == ("https://example.org/1", ["z~2"], True)

    write_compiler('grep -q boom "$1" && exit 0')
    assert "2 groups: 1 fixed, 1 still fails." in shrink("recheck", "out", "-j", "1").out
    assert standings() == {"SIGSEGV": "fixed", error["signature"]: "open"}

    ran = shrink("recheck", "out", "-j", "1", "--run", "exit 125 # {}", "--no-validate")
    assert (ran.status, standings()[error["signature"]]) == (1, "open")

    ran = shrink("recheck", "out", "-j", "1", "--run", "kill -SEGV $$ # {}", "--no-validate")
    assert "1 back, 1 fails in another way" in ran.out
    assert standings() == {"SIGSEGV": "back", error["signature"]: "open"}
    assert files_in("out/cases/z") == report


@pytest.fixture
def released():
    """The id of a group in a folder that the first release wrote."""
    shutil.copytree(ROOT / "tests/data/released/7306cb1/triaged", "out")
    with open_triage(Path("out"), None) as folder:
        return folder.groups()[0].id


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ('https://example.org/a?b=1&c="><i>)', "https://example.org/a?b=1&amp;c=%22%3E%3Ci%3E%29"),
        ("javascript:alert(1)//https://example.org", None),
        ("<i>ticket 7", None),
    ],
)
def test_only_a_web_address_becomes_a_link(released, link, address):
    assert shrink("mark", "out", released, link).status == 0
    page = Path("out/index.html").read_text()
    assert "<i>" not in page
    addresses = [part.partition('"')[0] for part in page.split('<a href="')[1:]]
    assert [each for each in addresses if not each.startswith("cases/")] == [address] * bool(
        address
    )

    assert shrink("mark", "out", released, "--clear").status == 0
    assert not any(group["known"] for group in triage_json()["groups"])


def test_a_mark_made_during_a_run_shows_at_its_next_save(released):
    with open_triage(Path("out"), "a run") as folder:
        assert "A run is using out" in shrink("mark", "out", released).err
        assert folder.save().groups[0].known


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mark", "out", "nope"], "it has no group nope"),
        (["mark", "elsewhere", "nope"], "not from a hunt or a triage"),
        (["recheck", "elsewhere"], "not from a hunt or a triage"),
    ],
)
def test_refuses(released, words, message):
    ran = shrink(*words)
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize(
    ("message", "words", "earlier"),
    [
        (
            "'=' : cannot convert from ' temp 2-component vector of uint' to ' temp int'",
            "2-component vector of",
            "N-%ID",
        ),
        ("function does not return a value: %ID", "value: %ID", "value: shade"),
    ],
)
def test_a_group_outlasts_a_change_in_the_wording_of_its_signature(message, words, earlier):
    """The folder is given the signature and the fields that an earlier release stored."""
    write_compiler(f'grep -q bang "$1" && {{ echo "error: {message}"; exit 1; }}')
    write_words("monday/a", "bang")
    first = triage("monday")[message]["id"]
    assert shrink("mark", "out", first).status == 0
    for path in [Path("out/triage.json"), *Path("out/cases/a").glob("*.json*")]:
        worded = re.sub(rf'((?:signature|title)": ".*){words}', rf"\1{earlier}", path.read_text())
        path.write_text(re.sub(r',\s*"rules_version": \d+', "", worded))
    assert list(groups()) == [message.replace(words, earlier)]

    assert "1 still fails" in shrink("recheck", "out", "-j", "1").out
    write_words("tuesday/b", "bang")
    (group,) = triage("tuesday").values()
    assert (group["id"], group["known"], group["cases"]) == (first, True, ["a", "b"])
    assert group["signature"] == message


def test_the_index_of_an_earlier_release_gains_what_is_left_of_a_crash():
    shutil.copytree(ROOT / "tests/data/released/edf4d32/hunted", "out")
    assert "OpBitwiseXor" not in Path("out/triage.json").read_text()
    assert shrink("mark", "out", "d707cb").status == 0
    assert "OpBitwiseXor" in Path("out/index.md").read_text()
