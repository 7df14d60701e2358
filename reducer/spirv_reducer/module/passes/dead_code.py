"""Deleting the code that a rewrite leaves without a use."""

from collections.abc import Iterator
from contextlib import contextmanager

from spirv_ir import Op
from spirv_reducer.module.rewrite.draft import Draft, code_users
from spirv_reducer.module.rewrite.repair import repair


@contextmanager
def deleting_unused_code(draft: Draft) -> Iterator[None]:
    """Deletes the values and functions that lose their last use within this.

    Any code may go, however needed it was: that was found before the rewrite.
    """
    module = draft.module
    code = [i for function in module.functions for i in function.walk()]
    draft.replaced.update(code)
    values = (i for i in code if i.type_id and i.opcode != Op.FunctionParameter)
    used = [i for i in values if code_users(module, i)]
    yield
    repair(draft)
    while unused := [i for i in used if draft.has(i) and not code_users(module, i)]:
        for each in unused:
            if each.opcode == Op.Function:
                draft.delete_function(module.function(each.result_id))
            else:
                draft.delete(each)
        draft.flush()
