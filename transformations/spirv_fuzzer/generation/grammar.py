"""The table of every expression and statement. An entry that is repeated is more likely."""

from spirv_fuzzer.generation import (
    assignments,
    atomics,
    barriers,
    booleans,
    branches,
    composites,
    constants,
    families,
    features,
    floats,
    fragments,
    functions,
    images,
    inexact_floats,
    integers,
    loops,
    members,
    packing,
    pressure,
    skeletons,
    subgroups,
    uniformity,
)
from spirv_fuzzer.generation.context import Family, Grammar, Production
from spirv_ir import Op
from spirv_ir.enums import ExecutionModel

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
    family_expression=families.expression,
    family_statement=families.statement,
)

_COMPUTE, _FRAGMENT = (ExecutionModel.GLCompute,), (ExecutionModel.Fragment,)
FAMILIES = (
    Family(features.UNIFORM_VARIABLES, statements=(uniformity.uniform_statements,)),
    Family(
        features.BARRIERS,
        statements=(*[barriers.exchange] * 3, barriers.tree_reduction, barriers.shared_total),
        needs_workgroups=True,
        needs_convergence=True,
    ),
    Family(features.TOTALS, statements=(atomics.add_to_total,), needs_workgroups=True),
    Family(
        features.SUBGROUPS,
        (
            *[subgroups.move, subgroups.scans] * 2,
            subgroups.shuffle,
            subgroups.pairs,
            subgroups.vote,
            subgroups.ballot_bits,
        ),
        (*[subgroups.reduce_to_total] * 3, subgroups.count_to_total),
        needs_workgroups=True,
        needs_one_row=True,
        needs_convergence=True,
    ),
    Family(
        features.PRESSURE,
        statements=(pressure.around_statements, pressure.carried_values),
    ),
    Family(features.LARGE_ARRAYS, statements=(pressure.large_array,)),
    Family(features.LAYOUTS, (members.read,), (members.write,), suits_uniform_code=True),
    Family(
        features.ADDRESSES,
        (members.read_through_address,),
        (members.write_through_address,),
        _COMPUTE,
    ),
    Family(features.STORAGE_IMAGES, (images.read,), (images.write,), _COMPUTE),
    Family(features.TEXTURES, (images.sample_integers,), suits_uniform_code=True),
    Family(features.INEXACT_FLOATS, statements=(inexact_floats.output,)),
    Family(features.PACKING, (packing.packed,), (inexact_floats.output_unpacked,)),
    Family(
        features.DERIVATIVES,
        (fragments.exact_derivative,),
        (inexact_floats.output,),
        _FRAGMENT,
        needs_convergence=True,
    ),
    Family(features.DISCARDS, statements=(fragments.discard,), stages=_FRAGMENT),
    Family(features.SKELETONS, statements=(skeletons.skeleton,)),
)
