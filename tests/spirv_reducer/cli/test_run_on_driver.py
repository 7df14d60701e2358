"""`shrink --vulkan` on wrong results that are planted among real steps.

A false fact calls a value irrelevant, so the one step that replaces it changes the output.
"""

import json
from pathlib import Path

import pytest

from spirv_ir import from_binary
from spirv_protos import pb
from spirv_transformations.recording import to_binary_recording, to_json_facts
from spirv_transformations.registry import from_message
from tests.support.commands import shrink, steps_in, summary_of
from tests.support.conformance import DATA, Recording

pytestmark = [pytest.mark.needs("vulkan"), pytest.mark.usefixtures("lavapipe", "scratch")]


def plant(name, instruction, operand, replacement):
    recording = Recording(DATA / "all" / f"{name}.pb")
    original, facts = recording.original.read_bytes(), recording.facts()
    facts.fact.add(id_is_irrelevant={"result_id": operand})
    opcode = next(i.opcode for i in from_binary(original).walk() if i.result_id == instruction)
    place = {"base_instruction_result_id": instruction, "target_instruction_opcode": opcode}
    use = {"id_of_interest": operand, "enclosing_instruction": place, "in_operand_index": 1}
    fields = {"id_use_descriptor": use, "replacement_id": replacement}
    culprit = from_message(pb.Transformation(replace_irrelevant_id=fields))
    real = recording.steps()[:24]
    Path("original.spv").write_bytes(original)
    Path("original.facts").write_text(to_json_facts(facts))
    Path("seq.pb").write_bytes(to_binary_recording([*real[:9], culprit, *real[9:]]))
    return culprit


@pytest.mark.parametrize(
    ("signature", "planted"),
    [
        ("wrong result", ("bit_mixer-1059", 125, 124, 51)),
        ("wrong image", ("julia_bands-1076", 89, 88, 36)),
    ],
)
def test_a_planted_fault_is_caught_and_reduced_to_its_step(signature, planted):
    culprit = plant(*planted)
    ran = shrink("--vulkan", "--device", "llvmpipe", "seq.pb")
    assert ran.status == 0, ran.err
    summary = summary_of()
    assert (summary["start"]["steps"], summary["signature"]) == (25, signature)
    assert steps_in("seq-reduced/seq.pb") == [culprit]
    assert "llvmpipe" in json.dumps(summary["tools"])
    has_pictures = "data:image/png" in Path("seq-reduced/report.html").read_text()
    assert has_pictures == (signature == "wrong image")

    assert shrink("export", "--amber", "seq-reduced", "-o", "test.amber").status == 0
    assert f"# The failure: {signature} on llvmpipe" in Path("test.amber").read_text()


def test_real_steps_alone_change_nothing():
    recording = Recording(DATA / "all/bit_mixer-1059.pb")
    ran = shrink("--vulkan", recording.path, "--original", recording.original)
    assert ran.status == 3
    assert "no difference from the interpreter" in ran.err
