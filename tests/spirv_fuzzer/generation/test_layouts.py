import pytest

from spirv_fuzzer.generation.layouts import decorations, size_of
from spirv_fuzzer.generation.values import (
    FLOAT,
    Layout,
    array,
    integer,
    matrix,
    structure,
    vector,
)
from spirv_ir.enums import Decoration

BASE, EXTENDED, BY_ROWS = Layout(), Layout(is_extended=True), Layout(is_row_major=True)
BYTE = integer(8, False)


def offsets(type_):
    return [each[-1] for each in decorations(1, type_) if each[3] == Decoration.Offset]


@pytest.mark.parametrize(
    ("members", "layout", "expected", "size"),
    [
        ((BYTE, vector(FLOAT, 3), FLOAT), BASE, [0, 16, 28], 32),
        ((FLOAT, array(FLOAT, 2, BASE), BYTE), BASE, [0, 4, 12], 16),
        ((FLOAT, array(FLOAT, 2, EXTENDED), BYTE), EXTENDED, [0, 16, 48], 64),
        ((matrix(2, 3), FLOAT), BASE, [0, 24], 32),
        ((matrix(2, 3), FLOAT), BY_ROWS, [0, 32], 48),
        ((FLOAT, FLOAT, FLOAT), Layout(padding=1), [0, 8, 12], 16),
    ],
)
def test_members_lie_where_vulkan_s_alignments_put_them(members, layout, expected, size):
    type_ = structure(*members, layout=layout)
    assert (offsets(type_), size_of(type_)) == (expected, size)
