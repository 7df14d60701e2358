"""What outlining and duplicating both ask of a region."""

import pytest

from spirv_transformations.regions.duplicate_region_with_selection import (
    DuplicateRegionWithSelection,
)
from spirv_transformations.regions.outline_function import OutlineFunction
from tests.support.shaders import shader
from tests.support.steps import check_rejects

KINDS = {
    "outline": lambda entry, last: OutlineFunction(entry, last, 70, 71, 72, 73, 74, 75),
    "duplicate": lambda entry, last: DuplicateRegionWithSelection(70, 6, 71, entry, last),
}
SHADER = shader(
    """
          OpBranch %20
    %20 = OpLabel
    %30 = OpIAdd %8 %10 %11
          OpSelectionMerge %22 None
          OpBranchConditional %6 %21 %28
    %28 = OpLabel
          OpReturn
    %21 = OpLabel
          OpBranch %22
    %22 = OpLabel
          OpBranch %23
    %23 = OpLabel
          OpBranch %24
    %24 = OpLabel
          OpLoopMerge %27 %26 None
          OpBranch %25
    %25 = OpLabel
          OpBranchConditional %6 %26 %27
    %26 = OpLabel
          OpBranch %24
    %27 = OpLabel
          OpReturn
    """,
    functions="%40 = OpFunction %1 None %2\n%41 = OpLabel\nOpReturn\nOpFunctionEnd",
)
ENDLESS_ARM = shader("""
          OpBranch %20
    %20 = OpLabel
          OpSelectionMerge %21 None
          OpBranchConditional %6 %21 %23
    %23 = OpLabel
          OpLoopMerge %24 %23 None
          OpBranch %23
    %24 = OpLabel
          OpUnreachable
    %21 = OpLabel
          OpBranch %22
    %22 = OpLabel
          OpReturn
""")
REJECTIONS = {
    "%99 is not defined": (99, 21, SHADER),
    "%30 is not an OpLabel": (21, 30, SHADER),
    "different functions": (21, 41, SHADER),
    "does not dominate the exit": (23, 21, SHADER),
    "some path avoids the exit": (20, 23, SHADER),
    "%22 ends a construct that starts outside": (22, 23, SHADER),
    "%24 starts a construct that ends outside": (23, 25, SHADER),
    "%20 branches out of the region": (20, 22, ENDLESS_ARM),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(kind, reason):
    entry, last, text = REJECTIONS[reason]
    check_rejects(KINDS[kind](entry, last), text, reason)
