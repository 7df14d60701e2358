import pytest

from spirv_ir import Op
from spirv_protos import pb
from spirv_transformations.facts.initial import add_initial_facts
from spirv_transformations.facts.uniforms import UniformElement
from tests.support.steps import prepare
from tests.support.values import diamond

SHADER = diamond(
    top="%40 = OpVariable %28 Function",
    types="""
        %60 = OpTypeFloat 64
        %61 = OpTypeFloat 16
        %62 = OpTypeStruct %8 %22 %60 %61
        %63 = OpTypePointer Uniform %62
        %64 = OpVariable %63 Uniform
        %65 = OpVariable %63 Uniform
        %66 = OpVariable %63 Uniform
    """,
    annotations="\n".join(
        f"OpDecorate %{variable} DescriptorSet 0\nOpDecorate %{variable} Binding {binding}"
        for variable, binding in ((64, 1), (65, 2), (66, 2))
    ),
    functions="%70 = OpFunction %1 None %2\n%71 = OpLabel\nOpReturn\nOpFunctionEnd",
)


def uniform(index, words, binding=1):
    element = {"descriptor_set": 0, "binding": binding, "index": index}
    fact = {"uniform_buffer_element_descriptor": element, "constant_word": words}
    return {"constant_uniform_fact": fact}


def synonym(first, second, *index):
    data = {"data1": {"object": first}, "data2": {"object": second, "index": index}}
    return {"data_synonym_fact": data}


def load(*messages):
    facts = prepare(SHADER)[1].facts
    return facts, add_initial_facts(facts, pb.FactSequence(fact=messages))


def test_every_sort_of_fact_is_read():
    facts, ignored = load(
        {"block_is_dead_fact": {"block_id": 90}},
        {"function_is_livesafe_fact": {"function_id": 70}},
        {"pointee_value_is_irrelevant_fact": {"pointer_id": 40}},
        {"id_is_irrelevant": {"result_id": 25}},
        {"id_equation_fact": {"lhs_id": 12, "opcode": Op.Bitcast, "rhs_id": [10]}},
        synonym(11, 32, 1),
    )
    assert ignored == []
    assert facts.is_dead(90)
    assert facts.is_livesafe(70)
    assert facts.has_irrelevant_pointee(40)
    assert facts.is_irrelevant(25)
    assert facts.are_synonyms(12, 10)
    assert facts.are_synonyms(11, (32, 1))


def test_a_uniform_has_the_value_of_its_first_fact():
    facts, ignored = load(
        uniform([0], [7]), uniform([0], [8]), uniform([1, 1], [0]), uniform([2], [1, 2])
    )
    assert ignored == []
    values = [facts.uniforms.value(UniformElement(0, 1, i)) for i in [(0,), (1, 1), (2,), (1, 0)]]
    assert values == [(8, 7), (9, 0), (60, 2 << 32 | 1), None]


UNFIT = {
    "empty": {},
    "no such buffer": uniform([0], [1], binding=5),
    "two buffers": uniform([0], [1], binding=2),
    "no such member": uniform([4], [1]),
    "not a scalar": uniform([1], [1]),
    "no words": uniform([0], []),
    "too many words": uniform([0], [1, 0]),
    "too few words": uniform([2], [1]),
    "infinite": uniform([1, 0], [0x7F800000]),
    "a NaN of 64 bits": uniform([2], [1, 0x7FF00000]),
    "a half": uniform([3], [0]),
    "synonym of a missing id": synonym(11, 99),
    "synonym of a missing part": synonym(11, 32, 2),
    "equation on a missing id": {
        "id_equation_fact": {"lhs_id": 11, "opcode": Op.SNegate, "rhs_id": [99]}
    },
}


@pytest.mark.parametrize("message", UNFIT.values(), ids=list(UNFIT))
def test_an_unfit_fact_is_ignored_and_the_rest_are_read(message):
    facts, ignored = load(message, {"block_is_dead_fact": {"block_id": 90}})
    assert ignored == [0]
    assert facts.is_dead(90)
