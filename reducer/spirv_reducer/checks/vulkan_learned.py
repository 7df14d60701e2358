"""What the Vulkan check keeps in `Check.learned`, which a resumed run reads back."""

import base64
import re
import zlib
from collections.abc import Iterator

import attrs

from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import Contents
from spirv_execution.interface.shapes import leaves
from spirv_execution.vulkan.protocol import DEVICE_LOST, RUNNING
from spirv_ir.numbers import parse_float
from spirv_reducer.checks.signature import HANG, WRONG_OUTPUTS

_OUTPUT = "output of "  # Before the name of each of the original's outputs.
_DIFFERENCE = re.compile(r"(?m)^(.+): value (\d+) is (\S+), not ")


@attrs.define
class Learned:
    signature: str | None = None
    expected: Contents = attrs.field(factory=dict)
    """The original's outputs."""
    tolerance: float | None = None
    error: float = 0
    """The largest error in the start's outputs."""
    phase: str | None = None
    """The phase in which the start failed."""
    robust: bool | None = None
    """Whether robust access was on. The first release had none, and did not say."""
    fails_on_zeros: bool | None = None
    """For a failure while running, whether it came with all-zero inputs too."""

    @classmethod
    def read(cls, entries: dict[str, str]) -> "Learned":
        def flag(key: str) -> bool | None:
            return entries[key] == "True" if key in entries else None

        return cls(
            entries.get("signature"),
            {
                key.removeprefix(_OUTPUT): zlib.decompress(base64.b64decode(packed))
                for key, packed in entries.items()
                if key.startswith(_OUTPUT)
            },
            float(entries["tolerance"]) if "tolerance" in entries else None,
            float(entries.get("error", 0)),
            entries.get("phase"),
            flag("robust"),
            flag("fails_on_zeros"),
        )

    def entries(self) -> dict[str, str]:
        fields = attrs.asdict(self, filter=attrs.filters.exclude("expected"))
        return {key: str(value) for key, value in fields.items() if value is not None} | {
            _OUTPUT + name: base64.b64encode(zlib.compress(data)).decode()
            for name, data in self.expected.items()
        }

    @property
    def is_from_first_release(self) -> bool:
        """It ran without robust access, gave vertices zeros, and compared floats bit for bit."""
        return self.signature is not None and self.robust is None

    def caveats(self) -> Iterator[str]:
        signature = self.signature or ""
        runs = RUNNING in (self.phase, signature.rpartition(" while ")[2])
        if self.fails_on_zeros is False:
            yield (
                "The failure depends on the inputs: it does not happen when they are all zero. "
                "The inputs may be to blame, for instance by putting an index out of bounds, so "
                "give valid ones with --inputs before you report a driver bug."
            )
        if runs and self.is_from_first_release:
            yield (
                "An earlier version of shrink began this reduction, and did not test whether the "
                "inputs may be to blame. Reduce into a new folder to find out."
            )
        if (runs or signature in WRONG_OUTPUTS) and not self.robust:
            yield "Robust access was off, so an access out of bounds may be the cause."
        elif runs and not signature.startswith(HANG):
            yield (
                "The failure comes while the shader runs, so check that the shader is well "
                "defined: robust access covers only what is inside buffers and images."
            )
        if runs and signature.startswith((HANG, DEVICE_LOST)):
            yield "A shader that runs for too long fails in this way too, so check its loops."


def shows_wrong_value(printed: str, expected: list[Output]) -> bool:
    """Whether the lines that a check printed name a value that is wrong by today's tolerance.

    They name only the first value that differs in each output, so False means "perhaps not".
    """
    by_name = {output.name: output for output in expected}
    for name, number, text in _DIFFERENCE.findall(printed):
        if output := by_name.get(name):
            leaf = next(leaf for n, leaf in enumerate(leaves(output.shape)) if n == int(number))
            size, data = leaf.scalar.size, bytearray(output.data)
            bits = parse_float(text, 8 * size) if leaf.scalar.is_float else int(text)
            data[leaf.span] = (bits % 256**size).to_bytes(size, "little")
            if output.error_from(bytes(data)):
                return True
    return False
