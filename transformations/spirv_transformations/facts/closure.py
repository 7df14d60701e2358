"""Composites whose members are all synonyms are synonyms themselves."""

from collections import defaultdict

from spirv_ir.analysis.types import member_count
from spirv_transformations.facts.synonyms import Datum, SynonymClass, Synonyms


def unite_equal_composites(synonyms: Synonyms, largest_class: int) -> None:
    """Repeat until nothing changes. Members in classes larger than the limit match nothing."""
    while not synonyms.closed:
        synonyms.module.journal.assign(synonyms, "closed", True)
        for first, *others in _equal_composites(synonyms, largest_class):
            for other in others:
                synonyms.unite(first, other)


def _equal_composites(synonyms: Synonyms, largest_class: int) -> list[list[Datum]]:
    members: defaultdict[Datum, dict[int, SynonymClass]] = defaultdict(dict)
    for datum, synonym_class in synonyms.classes.items():
        if len(datum) > 1 and 1 < len(synonym_class.members) <= largest_class:
            members[datum[:-1]][datum[-1]] = synonym_class
    alike: defaultdict[tuple[object, ...], list[Datum]] = defaultdict(list)
    for composite, classes in members.items():
        type_id = synonyms.type_of(composite)
        if type_id and member_count(synonyms.module, type_id) == len(classes):
            alike[type_id, frozenset(classes.items())].append(composite)
    return list(alike.values())
