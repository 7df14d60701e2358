import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.literals import from_words
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.rules import declare_constant, require_values_allowed


@attrs.frozen
class AddConstantScalar(Transformation):
    """Declare an integer or floating-point constant."""

    supporting = True

    fresh_id: FreshId
    type_id: Id
    word: tuple[int, ...]
    is_irrelevant: bool = False

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        number = module.expect(self.type_id, Op.TypeInt, Op.TypeFloat)
        width = number.operands[0]
        require(len(self.word) == (width + 31) // 32, "the number of words is wrong")
        if width < 32:
            require_values_allowed(module, self.type_id)
            require(_is_extended(self.word[0], number), "the value does not fit the type")

    def apply(self, module: Module, context: Context) -> None:
        constant = Instruction(Op.Constant, self.type_id, self.fresh_id, (from_words(self.word),))
        declare_constant(module, context, constant, self.is_irrelevant)


def _is_extended(word: int, number: Instruction) -> bool:
    """Whether the bits beyond a narrow number repeat its sign, or are zero if it has none."""
    width = number.operands[0]
    if number.opcode == Op.TypeInt and number.operands[1]:
        word = (word + (1 << width - 1)) % 2**32
    return word >> width == 0
