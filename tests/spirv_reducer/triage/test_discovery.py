import os
from pathlib import Path

import pytest

from spirv_reducer.errors import UsageError
from spirv_reducer.triage.discovery import find_cases
from tests.support.commands import ORIGINAL, shrink, write_check
from tests.support.modules import assembled
from tests.support.shaders import shader

pytestmark = pytest.mark.usefixtures("scratch")

SHADER = "shader.frag.{spv,spv_orig,facts,transformations,transformations_json}"
TEST = f"test.json reference/shader.frag.spv variant/{SHADER} variant_2/{SHADER}"
LAYOUTS = {
    "ours": ("a/{seq.pb,seq.json,original.spv,variant.spv}", {"a": "a/seq.pb"}),
    "JSON alone": ("a/b/{seq.json,original.spv,other.json}", {"a/b": "a/b/seq.json"}),
    "the root is a case": ("{seq.pb,original.spv}", {"seq.pb": "seq.pb"}),
    "several recordings of one original": (
        "a/{x.pb,y.pb,original.spv}",
        {"a/x.pb": "a/x.pb", "a/y.pb": "a/y.pb"},
    ),
    "bare modules": (
        "x.spv x.spvasm d/{y.spvasm,notes.txt,model.pb}",
        {"x.spv": "x.spv", "d/y.spvasm": "d/y.spvasm"},
    ),
    "a module beside a recording": (
        "a/{seq.pb,original.spv,x.spv}",
        {"a/seq.pb": "a/seq.pb", "a/x.spv": "a/x.spv"},
    ),
    "a bare result": ("a/{variant.spv,checks.jsonl,rejected-start.spv}", {"a": "a/variant.spv"}),
    "results beside their cases": (
        "a/{seq.pb,original.spv} a/seq-reduced/seq.pb a-reduced/seq.pb b-reduced/seq.pb",
        {"a": "a/seq.pb", "b-reduced": "b-reduced/seq.pb"},
    ),
    "spirv-fuzz's files": (SHADER, {"shader.frag.transformations": "shader.frag.transformations"}),
    "a variant whose original is lost": ("x.{spv,transformations}", {"x.spv": "x.spv"}),
    "a recording that is all alone": ("a/seq.pb", {"a": "a/seq.pb"}),
    "a gfauto test": (
        " ".join(f"t/{each}" for each in TEST.split()),
        {"t": "t/variant/shader.frag.transformations"},
    ),
    "a gfauto report": (
        " ".join(f"c/t/{at}/{each}" for each in TEST.split() for at in ("source", "summary/x")),
        {"c/t": "c/t/source/variant/shader.frag.transformations"},
    ),
    "hidden files and other triages": (".git/x.spv ._x.spv old/triage.json old/cases/x.spv", {}),
}


def touch(names):
    for name in names.split():
        start, _, choices = name.rstrip("}").partition("{")
        for choice in choices.split(","):
            path = Path("in", start + choice)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()


def found(output="out"):
    return {each.name: each for each in find_cases(Path("in"), Path(output))}


@pytest.mark.parametrize(("names", "expected"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_finds_each_case_once(names, expected):
    touch(names)
    assert {name: str(each.path.relative_to("in")) for name, each in found().items()} == expected


def test_dumps_are_found_by_their_content():
    touch("{0xAB.vert,0xAB.frag,sh12,big.bin,source.frag,short,x.spv_orig,seq.pb,original.spv}")
    for name in ("0xAB.vert", "0xAB.frag", "sh12", "x.spv_orig", "original.spv"):
        Path("in", name).write_bytes(ORIGINAL)
    Path("in/big.bin").write_bytes(ORIGINAL[3::-1])
    Path("in/source.frag").write_text("#version 450\nvoid main() {}\n")
    Path("in/short").write_bytes(ORIGINAL[:3])
    Path("in/lost.frag").symlink_to("nothing")
    os.mkfifo("in/pipe.frag")
    touch("0xAB-reduced/variant.spv 0xAB-reduced-2/variant.spv")
    assert list(found()) == ["0xAB.frag", "0xAB.vert", "big.bin", "seq.pb", "sh12"]


def test_dumps_with_one_stem_each_get_a_result():
    touch("0xAB.{vert,frag}")
    for suffix, word in (("vert", "bug1"), ("frag", "bug2")):
        name = f'OpName %3 "{word}"'
        Path(f"in/0xAB.{suffix}").write_bytes(assembled(shader(annotations=name)))
    write_check(body='grep -q bug "$1"')
    assert shrink("triage", "in", "-o", "out", "--interesting", "check.sh", "-j", "1").status == 0
    assert b"bug1" in Path("out/cases/0xAB.vert/variant.spv").read_bytes()
    assert b"bug2" in Path("out/cases/0xAB.frag/variant.spv").read_bytes()


def test_the_nearest_check_is_a_cases_own():
    touch("check.sh a/{x.spv,check.sh} a/b/x.spv c/x.spv t/{test.json,variant/x.spv}")
    touch("u/source/{test.json,check.sh,variant/x.spv}")
    assert {name: str(each.own_check.parent) for name, each in found().items()} == {
        "a/x.spv": "in/a",
        "a/b/x.spv": "in/a",
        "c/x.spv": "in",
        "t": "in",
        "u": "in/u/source",
    }


def test_follows_links_once_and_never_into_the_output():
    touch("a/x.spv out/x.spv ../elsewhere/y.spv")
    Path("in/a/again").symlink_to("..")
    Path("in/far").symlink_to("../elsewhere")
    Path("in/lost.spv").symlink_to("nothing")
    assert list(found("in/out")) == ["lost.spv", "a/x.spv", "far/y.spv"]


def test_a_root_that_is_no_folder_is_refused():
    with pytest.raises(UsageError, match="in: cannot list it as a folder: No such file"):
        found()
