"""Other shaders, from which the fuzzer takes functions."""

from collections.abc import Sequence

from spirv_fuzzer.chance import Chance
from spirv_ir import FormatError, Module, from_binary


class Donors:
    """Holds the donor modules, and parses each only when it is first drawn."""

    def __init__(self, binaries: Sequence[bytes]) -> None:
        self._binaries = binaries
        self._modules: dict[int, Module] = {}

    def draw(self, chance: Chance) -> Module:
        number = chance.pick(range(len(self._binaries)))
        if number not in self._modules:
            try:
                self._modules[number] = from_binary(self._binaries[number])
            except FormatError as error:
                raise FormatError(f"donor {number + 1}: {error}") from None
        return self._modules[number]
