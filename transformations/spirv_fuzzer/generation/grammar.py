"""The table of every expression and statement. An entry that is repeated is more likely."""

from spirv_fuzzer.generation import (
    assignments,
    booleans,
    branches,
    composites,
    constants,
    floats,
    functions,
    integers,
    loops,
)
from spirv_fuzzer.generation.context import Grammar, Production
from spirv_ir import Op

_ANY_TYPE: tuple[Production, ...] = (
    composites.extract,
    composites.indexed_load,
    branches.conditional_expression,
    functions.call_expression,
)
_COMPOSITE: tuple[Production, ...] = (
    composites.construct,
    composites.insert,
    composites.insert_all,
    composites.rebuild,
)
_AGGREGATE = (*_ANY_TYPE, *_COMPOSITE, composites.copy)

GRAMMAR = Grammar(
    leaf=composites.leaf,
    expressions={
        Op.TypeInt: (
            *_ANY_TYPE,
            *[integers.binary, integers.foldable] * 4,
            integers.unary,
            integers.clamp,
            integers.bit_count,
            integers.bit_field,
            integers.extended,
            integers.conversion,
            integers.from_boolean,
            integers.atomic,
            constants.spec_constant,
            *[floats.to_integer, composites.extract] * 2,
            composites.select,
            composites.copy,
        ),
        Op.TypeBool: (
            *_ANY_TYPE,
            *[booleans.comparison, booleans.bit_test, booleans.logical] * 2,
            booleans.reduction,
            floats.comparison,
            composites.select,
        ),
        Op.TypeFloat: (
            *_ANY_TYPE,
            *[floats.arithmetic] * 3,
            floats.from_integer,
            composites.select,
        ),
        Op.TypeMatrix: _AGGREGATE,
        Op.TypeArray: _AGGREGATE,
        Op.TypeStruct: _AGGREGATE,
    },
    vector_expressions=(*_COMPOSITE, *[composites.shuffle] * 2, composites.insert_dynamic),
    simple_statements=(
        *[assignments.assign] * 4,
        *[assignments.declare] * 2,
        assignments.overwrite,
        assignments.output,
        assignments.rotate,
        assignments.copy,
        assignments.hold_across_store,
        assignments.lookup_table,
        *[branches.conditional_jump, functions.call_statement] * 2,
    ),
    compound_statements=(
        *[branches.if_else] * 3,
        branches.if_in_range,
        *[branches.switch] * 2,
        *[loops.loop] * 4,
        loops.loop_after_load,
        loops.loop_with_two_bounds,
        loops.array_loops,
        loops.run_once,
        functions.call_statement,
    ),
    fallback_statement=assignments.assign,
)
