import pytest

from spirv_ir import Op
from spirv_reducer.signatures.mentions import Mentions


@pytest.mark.parametrize(
    ("output", "ids", "opcodes", "names"),
    [
        (
            "error: line 617: Expected Constituent type to be equal\n"
            "  %531 = OpCompositeConstruct %_struct_528 %209 %colour",
            {531, 528, 209},
            {Op.CompositeConstruct},
            {"_struct_528", "colour"},
        ),
        ("error: line 9: Value <id> '19[%sum]'s type", {19}, set(), {"sum"}),
        ("ERROR: /tmp/_7/a.comp:31: '_204' : undeclared", {204}, set(), {"_204"}),
        ("SPIR-V parsing FAILED:\n SPIR-V id 12 is a SpvOpPhi", {12}, {Op.Phi}, set()),
        ("%5 = OpLoad %4 %3\nSegmentation fault", set(), set(), set()),
        ("error: OpNoSuchThing\n\n\n%5 = OpLoad %4 %3", set(), set(), set()),
    ],
)
def test_only_the_complaint_counts(output, ids, opcodes, names):
    assert Mentions.in_output(output) == Mentions(ids, opcodes, names)
