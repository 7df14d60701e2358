"""What each instruction means. Importing this package fills `table.MEANINGS`."""

from spirv_execution.interpreter.instructions import (  # noqa: F401
    atomics,
    ballots,
    barriers,
    bits,
    composites,
    conversions,
    elementary,
    floats,
    fragments,
    geometry,
    images,
    integers,
    logic,
    packing,
    pointers,
    sampling,
    subgroups,
)
