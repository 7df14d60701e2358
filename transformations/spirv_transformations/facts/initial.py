"""The facts that come with the original, in its `.facts` file."""

from spirv_ir import IdError
from spirv_protos import pb
from spirv_transformations.facts.facts import Facts
from spirv_transformations.facts.uniforms import UniformElement


def add_initial_facts(facts: Facts, messages: pb.FactSequence) -> list[int]:
    """Returns the indices of the facts that do not fit the module, and so are ignored."""
    ignored = []
    for index, message in enumerate(messages.fact):
        try:
            accepted = _add(facts, message)
        except IdError:
            accepted = False
        if not accepted:
            ignored.append(index)
    return ignored


def _add(facts: Facts, message: pb.Fact) -> bool:
    kind = message.WhichOneof("fact")
    match kind and getattr(message, kind):
        case pb.FactConstantUniform() as uniform:
            element = UniformElement.from_message(uniform.uniform_buffer_element_descriptor)
            return facts.uniforms.add(element, uniform.constant_word)
        case pb.FactDataSynonym(data1=first, data2=second):
            data = [(datum.object, *datum.index) for datum in (first, second)]
            return all(map(facts.exists, data)) and facts.add_synonym(*data)
        case pb.FactIdEquation() as equation:
            result, operands = equation.lhs_id, equation.rhs_id
            exist = all(facts.exists((value_id,)) for value_id in (result, *operands))
            return exist and facts.add_equation(result, equation.opcode, operands)
        case pb.FactBlockIsDead(block_id=label):
            return facts.mark_dead(label)
        case pb.FactFunctionIsLivesafe(function_id=function_id):
            return facts.mark_livesafe(function_id)
        case pb.FactPointeeValueIsIrrelevant(pointer_id=pointer_id):
            return facts.mark_irrelevant_pointee(pointer_id)
        case pb.FactIdIsIrrelevant(result_id=value_id):
            return facts.mark_irrelevant(value_id)
    return False
