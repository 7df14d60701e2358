"""The order in which spirv-fuzz visits a set of ids, where that order shows in its output.

It is that of `std::unordered_set` in libstdc++: one list, in which a new entry goes in front of
the others in its bucket, or in front of all if the bucket is empty. Growing inserts them again.
"""

from collections.abc import Sequence

# Enough for the most cases that a switch may have.
_BUCKET_COUNTS = (13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043)


def in_hash_order(ids: Sequence[int]) -> list[int]:
    """Orders distinct ids as spirv-fuzz's hash set does, if they are inserted in this order."""
    order: list[int] = []
    for count in _BUCKET_COUNTS:
        buckets: dict[int, list[int]] = {}
        for entry in (*order, *ids[len(order) : count]):
            buckets.setdefault(entry % count, []).append(entry)
        order = [entry for bucket in buckets.values() for entry in bucket][::-1]
        if len(order) == len(ids):
            break
    return order
