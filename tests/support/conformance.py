"""Real recordings, and what spirv-fuzz gives for them and for their subsets.

`python -m tests.support.conformance [FOLDER...]` prints the table of agreement by kind.
"""

import hashlib
import json
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from google.protobuf import json_format

from spirv_ir import Module, from_binary, to_binary
from spirv_protos import pb
from spirv_transformations import Transformation
from spirv_transformations.registry import KINDS, from_message
from spirv_transformations.replay import Replayer

DATA = Path(__file__).parents[1] / "data" / "conformance"
FOLDERS = ("core", "probes", "all", "long")
MODULES = sorted((DATA / "modules").glob("*.spv"))


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = f"{path.parent.name}/{path.stem}"

    def __repr__(self):
        return self.name

    @cached_property
    def expected(self):
        return json.loads(self.path.with_suffix(".json").read_bytes())

    @property
    def original(self) -> Path:
        return DATA / "modules" / f"{self.expected['module']}.spv"

    def facts(self) -> pb.FactSequence:
        return json_format.Parse(self.original.with_suffix(".facts").read_text(), pb.FactSequence())

    def messages(self) -> Sequence[pb.Transformation]:
        return pb.TransformationSequence.FromString(self.path.read_bytes()).transformation

    def steps(self) -> list[Transformation]:
        return [from_message(message) for message in self.messages()]

    def module(self) -> Module:
        return from_binary(self.original.read_bytes())

    def replayer(self) -> Replayer:
        return Replayer(self.module(), self.facts())

    def first_wrong_step(self):
        """The index of the first step of the whole recording that differs, or None."""
        replayer, applied = self.replayer(), self.expected["subsets"][0]["applied"]
        checksums = iter(self.expected["crc32"].split())
        for index in replayer.stepwise(self.steps()):
            if (replayer.skip_reasons[index] is None) != (applied[index] == "1"):
                return index
            if applied[index] == "1":
                crc = zlib.crc32(to_binary(replayer.module))
                if crc != int(next(checksums), 16):
                    return index
        return None

    def where_it_differs(self, subset_number):
        if subset_number or "crc32" not in self.expected:
            return f"subset {subset_number} differs"
        return f"the step at index {self.first_wrong_step()} is the first to differ"

    def subsets(self):
        """Each subset's expectation, with our own `applied` and module. One replayer runs all."""
        replayer, steps = self.replayer(), self.steps()
        for subset in self.expected["subsets"]:
            kept = [index for index, flag in enumerate(subset["keep"]) if flag == "1"]
            applied = ["0"] * len(steps)
            for index, done in zip(kept, replayer.replay([steps[i] for i in kept]), strict=True):
                applied[index] = str(int(done))
            yield subset, "".join(applied), to_binary(replayer.module)


def recordings(*folders: str) -> list[Recording]:
    return [Recording(path) for name in folders for path in sorted((DATA / name).glob("*.pb"))]


def digest(binary):
    return hashlib.sha256(binary).hexdigest()


def _print_table(folders):
    counts, totals = defaultdict(Counter), Counter()
    for recording in recordings(*folders):
        kinds = [message.WhichOneof("transformation") for message in recording.messages()]
        for subset, applied, binary in recording.subsets():
            if subset["reference"] != "ok":
                continue
            same = applied == subset["applied"] and digest(binary) == subset["sha256"]
            totals[same] += 1
            flags = zip(kinds, subset["keep"], subset["applied"], applied, strict=True)
            for kind, kept, theirs, ours in flags:
                if kept == "1":
                    counts[kind]["applied" if theirs == "1" else "skipped"] += 1
                    counts[kind]["differ"] += theirs != ours
    print(f"{'kind':48}{'applied':>9}{'skipped':>9}{'differ':>9}")
    for kind in sorted(KINDS):
        row = counts[kind]
        print(f"{kind:48}{row['applied']:9}{row['skipped']:9}{row['differ']:9}")
    print(f"{totals[True]} of {totals.total()} subsets give the same steps and bytes")
    return totals[False] > 0


if __name__ == "__main__":
    sys.exit(_print_table(sys.argv[1:] or FOLDERS))
