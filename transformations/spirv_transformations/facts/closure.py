"""Composites whose members are all synonyms are synonyms themselves."""

from collections import defaultdict

from spirv_ir.analysis.types import member_count
from spirv_transformations.facts.synonyms import Datum, Synonyms

# For each composite and index, the latest visit to that member's class.
_Visits = defaultdict[Datum, dict[int, object]]


def unite_equal_composites(synonyms: Synonyms, largest_class: int) -> None:
    """Equates composites whose members are equal. Classes larger than the limit match nothing.

    Unions make classes grow on the way, so the order of the visits matters: it is spirv-fuzz's.
    """
    visits: _Visits = defaultdict(dict)
    while not synonyms.closed:
        synonyms.module.journal.assign(synonyms, "closed", True)
        for representative in synonyms.representatives():
            members = synonyms.classes[representative].members
            if 1 < len(members) <= largest_class:
                for first, *others in _visit(synonyms, members, visits):
                    for other in others:
                        synonyms.unite(first, other)


def _visit(synonyms: Synonyms, members: list[Datum], visits: _Visits) -> list[list[Datum]]:
    """Note that these match. Returns the groups of their composites that now match in full."""
    parts, this_visit = [datum for datum in members if len(datum) > 1], object()
    for part in parts:
        visits[part[:-1]][part[-1]] = this_visit
    alike: defaultdict[tuple[object, ...], list[Datum]] = defaultdict(list)
    for composite in dict.fromkeys(part[:-1] for part in parts):
        type_id, matches = synonyms.type_of(composite), visits[composite]
        if type_id and member_count(synonyms.module, type_id) == len(matches):
            alike[type_id, frozenset(matches.items())].append(composite)
    return list(alike.values())
