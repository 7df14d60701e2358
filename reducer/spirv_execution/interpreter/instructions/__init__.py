"""What each instruction means. Importing this package fills `table.MEANINGS`."""

from spirv_execution.interpreter.instructions import (  # noqa: F401
    atomics,
    ballots,
    barriers,
    bits,
    composites,
    conversions,
    dot_products,
    elementary,
    floats,
    fragments,
    geometry,
    hints,
    images,
    integers,
    logic,
    matrices,
    packing,
    pointers,
    sampling,
    subgroups,
)
