"""The values that a case's facts give to uniforms."""

from spirv_protos import pb


def uniforms_in(facts: pb.FactSequence) -> dict[tuple[int, ...], tuple[int, ...]]:
    """Of two facts about one scalar, the first holds, as it does in replay."""
    uniforms: dict[tuple[int, ...], tuple[int, ...]] = {}
    for fact in facts.fact:
        if fact.HasField("constant_uniform_fact"):
            where = fact.constant_uniform_fact.uniform_buffer_element_descriptor
            key = (where.descriptor_set, where.binding, *where.index)
            uniforms.setdefault(key, tuple(fact.constant_uniform_fact.constant_word))
    return uniforms
