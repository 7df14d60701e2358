"""Counting a module as a gain although it is no smaller, as when it has less text or no OpUndef."""

import attrs

from spirv_reducer.case.variant import Variant

Size = tuple[int, int, int, int, float]


@attrs.frozen(eq=False, kw_only=True)
class _PreferredVariant(Variant):
    """A variant whose size is just below that of the one that it replaces."""

    own_size: Size
    replaced_size: Size

    @property
    def size(self) -> Size:
        steps, instructions, length, bound, inputs = self.replaced_size
        return steps, instructions, length, bound - 1, inputs


def as_gain(variant: Variant, best: Variant, is_preferred: bool) -> Variant | None:
    """The variant with a size below that of `best`, or None if it is not smaller or preferred."""
    if variant.size < best.size:
        return variant
    if is_preferred or (isinstance(best, _PreferredVariant) and variant.size < best.own_size):
        fields = attrs.asdict(variant, recurse=False)
        return _PreferredVariant(**fields, own_size=variant.size, replaced_size=best.size)
    return None
