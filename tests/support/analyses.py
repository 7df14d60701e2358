"""All that a module's analyses say, as plain data that can be compared."""

from spirv_ir import Section


def analyses(module):
    instructions = list(module.walk())
    index = {instruction: n for n, instruction in enumerate(instructions)}
    def_use, globals_ = module.def_use, module.section(Section.GLOBALS)
    ids = range(module.bound + 1)

    def places(found):
        """The order of users is that of their age, which a module that is read again lacks."""
        return sorted(index[instruction] for instruction in found)

    return {
        "definitions": {i: index[definition] for i, definition in def_use.definitions.items()},
        "users": [places(module.users(i)) for i in ids],
        "annotators": [places(def_use.annotators(i)) for i in ids],
        "declared": [places(def_use.declared(i.opcode, i.type_id, i.operands)) for i in globals_],
        "homes": [(i.block and i.block.id, i.function and i.function.id) for i in instructions],
        "flows": [_flow(function) for function in module.functions if function.blocks],
    }


def _flow(function):
    flow = function.flow
    return (
        dict(flow.edges),
        flow.dominators.parents,
        flow.post_dominators.parents,
        flow.structural_dominators.parents,
        flow.structured_order,
        [flow.nesting(block.id) for block in function.blocks],
    )
