"""Code on uniform values alone, which a back end keeps in scalar registers."""

from spirv_fuzzer.generation import places
from spirv_fuzzer.generation.context import Context


def uniform_statements(context: Context, size: int) -> None:
    """Statements that leave uniform variables in scope, for later code to mix with the others."""
    with context.inside(is_only_uniform=True):
        for _ in range(2 - len(context.function.writable)):
            value = context.expression(context.integer_type(), context.depth)
            context.function.variables.append(places.new_variable(context, value))
        context.statements(size // 2)
