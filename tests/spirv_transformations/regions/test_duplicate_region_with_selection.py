import attrs
import pytest

from spirv_transformations.regions.duplicate_region_with_selection import (
    DuplicateRegionWithSelection,
)
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

STEP = DuplicateRegionWithSelection(70, 6, 71, 20, 20)


def around(region, after="", before="", **parts):
    """The region starts with %20, between %4 and %21."""
    body = f"{before}\nOpBranch %20\n%20 = OpLabel\n{region}\nOpBranch %21\n%21 = OpLabel\n{after}"
    return shader(body + "\nOpReturn", **parts)


def selection(original, copy, merge):
    """What `STEP` makes of a block; its copy gets the first overflow id."""
    return f"""
                OpBranch %70
          %70 = OpLabel
                OpSelectionMerge %71 None
                OpBranchConditional %6 %20 %1000
          %20 = OpLabel
                {original}
                OpBranch %71
        %1000 = OpLabel
                {copy}
                OpBranch %71
          %71 = OpLabel
                {merge}
    """


def test_copies_the_region_and_joins_what_reaches_the_exit():
    region = """
        %30 = OpPhi %8 %10 {source}
              OpSelectionMerge %23 None
              OpBranchConditional %7 %22 %23
        %22 = OpLabel
        %31 = OpIAdd %8 %30 %11
              OpBranch %23
        %23 = OpLabel
        %32 = OpPhi %8 %30 %20 %31 %22
    """
    before = around(
        region.format(source="%4"), "%33 = OpPhi %8 %32 %23", annotations='OpName %32 "joined"'
    )
    after = f"""
                OpBranch %70
          %70 = OpLabel
                OpSelectionMerge %71 None
                OpBranchConditional %6 %20 %80
          %20 = OpLabel
                {region.format(source="%70")}
                OpBranch %71
          %80 = OpLabel
        %1000 = OpPhi %8 %10 %70
                OpSelectionMerge %1003 None
                OpBranchConditional %7 %1002 %1003
        %1002 = OpLabel
          %81 = OpIAdd %8 %1000 %11
                OpBranch %1003
        %1003 = OpLabel
        %1004 = OpPhi %8 %1000 %80 %81 %1002
                OpBranch %71
          %71 = OpLabel
        %1001 = OpPhi %8 %30 %23 %1000 %1003
          %82 = OpPhi %8 %32 %23 %1004 %1003
                OpBranch %21
          %21 = OpLabel
          %33 = OpPhi %8 %82 %71
                OpReturn
    """
    # Entries for ids outside the region are ignored, and need not be fresh.
    step = DuplicateRegionWithSelection(
        70, 6, 71, 20, 23, ((20, 80), (21, 4)), ((31, 81),), ((32, 82), (31, 4))
    )
    check_applies(step, before, shader(after, annotations='OpName %82 "joined"'))


def test_any_terminator_moves_to_the_merge_block():
    before = shader("OpBranch %20\n%20 = OpLabel\nOpTerminateInvocation", version="1.6")
    check_applies(STEP, before, shader(selection("", "", "OpTerminateInvocation"), version="1.6"))


def test_an_entry_for_a_value_that_has_left_the_region_renames_nothing():
    first, copy = "%30 = OpIAdd %8 %10 %11\n", "OpStore %26 %30"
    types = "%25 = OpTypePointer Private %8\n%26 = OpVariable %25 Private"
    check_applies(
        attrs.evolve(STEP, original_id_to_duplicate_id=((30, 80),)),
        shader(f"{first}OpBranch %20\n%20 = OpLabel\n{copy}\nOpReturn", types=types),
        shader(first + selection(copy, copy, "OpReturn"), types=types),
    )


@pytest.mark.parametrize(
    ("storage", "capability", "phi"),
    [
        ("Workgroup", "VariablePointers", "%1002 = OpPhi %25 %30 %20 %1001 %1000"),
        ("Workgroup", "VariablePointersStorageBuffer", ""),
        ("Private", "VariablePointers", ""),
    ],
)
def test_only_variable_pointers_get_phis(storage, capability, phi):
    parts = {
        "header": f"OpCapability {capability}",
        "types": f"%25 = OpTypePointer {storage} %8\n%26 = OpVariable %25 {storage}",
        "stage": "GLCompute",
    }
    alias = "%30 = OpCopyObject %25 %26"
    before = shader(f"OpBranch %20\n%20 = OpLabel\n{alias}\nOpReturn", **parts)
    after = selection(alias, alias.replace("%30", "%1001"), f"{phi}\nOpReturn")
    check_applies(STEP, before, shader(after, **parts))


SUM = "%30 = OpIAdd %8 %10 %11"
IF = "OpSelectionMerge %22 None\nOpBranchConditional %6 %22 %22\n%22 = OpLabel"
PRIVATE = "%25 = OpTypePointer Private %8\n%26 = OpVariable %25 Private"
PREDICATE = {
    "types": "%25 = OpTypeFunction %5",
    "functions": "%40 = OpFunction %5 None %25\n%41 = OpLabel\nOpReturnValue %6\nOpFunctionEnd",
}
REJECTIONS = [
    ("not a boolean", {"condition_id": 10}, around("")),
    ("not a boolean", {"condition_id": 40}, around("", **PREDICATE)),
    ("%30 is not available", {"condition_id": 30}, around("%30 = OpLogicalNot %5 %6")),
    ("function's first block", {"entry_block_id": 4}, around("")),
    (
        "exactly one predecessor",
        {},
        around("", "OpReturn\n%22 = OpLabel\nOpBranch %20\n%23 = OpLabel"),
    ),
    ("the exit is a header", {}, around(IF)),
    (
        "phis of %21 have an unreachable predecessor",
        {"exit_block_id": 21},
        around(
            "",
            "%30 = OpPhi %8 %10 %20 %11 %22\nOpReturn\n%22 = OpLabel\nOpBranch %21\n%23 = OpLabel",
        ),
    ),
    (
        "cannot go through a phi",
        {},
        around("%30 = OpCopyObject %25 %26", "OpStore %30 %10", types=PRIVATE),
    ),
    ("only suits", {}, around(SUM, annotations="OpDecorate %30 NoSignedWrap", version="1.4")),
    ("%21 is not fresh", {"new_entry_fresh_id": 21}, around("")),
    ("%4 is not fresh", {"original_label_to_duplicate_label": ((20, 4),)}, around("")),
    ("0 cannot be an id", {"original_id_to_duplicate_id": ((30, 0),)}, around(SUM)),
    ("given twice", {"original_id_to_phi_id": ((30, 71),)}, around(SUM)),
]


@pytest.mark.parametrize(
    ("reason", "fields", "text"), REJECTIONS, ids=[row[0] for row in REJECTIONS]
)
def test_rejects(reason, fields, text):
    check_rejects(attrs.evolve(STEP, **fields), text, reason)
