"""The faults that the benchmark reduces: real ones in Debian 12's tools, and planted ones.

A fault is a command and a pattern in its output. Every fault of the cases in bugs/ is in the
tuning part, since the search was first built on those.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import attrs

from spirv_reducer.hunting.programs import Program

TUNING, REPORTING = "tuning", "reporting"
CHECK_SECONDS = 10
_PLANTED_BUGS = Path(__file__).with_name("planted_bugs.py")
_SAME_CAUSE = dict.fromkeys(
    ("opt-return-type", "opt-constituent-type", "opt-index-type"), "opt-twin-types"
)


@attrs.frozen
class Fault:
    name: str
    part: str
    command: str
    pattern: str
    """Both Python and `grep -E` read it."""
    most_cases: int = 16

    @property
    def is_planted(self) -> bool:
        return self.name.startswith("planted")

    @property
    def cause(self) -> str:
        """Names it together with the faults that may be the same one."""
        return _SAME_CAUSE.get(self.name, self.name)

    def is_caused_by(self, program: Program, output: Callable[[str, bytes], str]) -> bool:
        """Whether the variant shows it and the original does not. `output` may cache runs."""
        variant, original = program.variant, program.original.module
        return self.shows_in(output(self.command, variant)) and not self.shows_in(
            output(self.command, original)
        )

    def shows_in(self, output: str) -> bool:
        return re.search(self.pattern, output) is not None


def output_of(command: str, module: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.spv").write_bytes(module)
        return subprocess.run(
            ["timeout", str(CHECK_SECONDS), "sh", "-c", command.replace("{}", "in.spv")],
            cwd=folder,
            env=os.environ | {"TMPDIR": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ).stdout


def _optimiser(passes: str) -> str:
    return f"spirv-opt {passes} {{}} -o $TMPDIR/out.spv && spirv-val $TMPDIR/out.spv"


def _loop_pass(flag: str) -> str:
    return _optimiser(f"--ssa-rewrite --eliminate-dead-code-aggressive {flag}")


def _planted(bug: str, part: str) -> Fault:
    command = f"{shlex.join([sys.executable, '-IS', str(_PLANTED_BUGS), bug])} {{}}"
    return Fault(f"planted-{bug}", part, command, "planted bug", 6)


_FOLD = _optimiser("--ssa-rewrite --ccp --simplify-instructions --if-conversion --merge-blocks")
_PEEL = _loop_pass("--loop-peeling")
_CROSS = "spirv-cross -V {} --output $TMPDIR/out.comp"
_ROUND_TRIP = f"{_CROSS} && glslangValidator -V $TMPDIR/out.comp -o $TMPDIR/out.spv"
_CRASH = "Segmentation fault"

FAULTS = (
    Fault("opt-continue-construct", TUNING, _FOLD, "is not structurally post dominated"),
    Fault("opt-return-type", TUNING, _FOLD, "does not match OpFunction.s return type"),
    Fault("opt-constituent-type", TUNING, _FOLD, "Expected Constituent type to be equal"),
    Fault("opt-index-type", TUNING, _FOLD, "does not match the type that results from indexing"),
    Fault("opt-fusion-crash", TUNING, _loop_pass("--loop-fusion=100"), _CRASH),
    Fault("cross-loop-assert", TUNING, _CROSS, "Assertion .loop_header"),
    Fault("cross-expression-type", TUNING, _CROSS, "Cannot resolve expression type"),
    Fault("opt-peeling-crash", REPORTING, _PEEL, _CRASH),
    Fault("opt-peeling-phi", REPORTING, _PEEL, "OpPhi.s number of incoming blocks"),
    Fault("opt-fission-crash", REPORTING, _loop_pass("--loop-fission=1"), _CRASH),
    Fault("opt-unswitch-crash", REPORTING, _loop_pass("--loop-unswitch"), _CRASH),
    Fault("opt-store-type", REPORTING, _FOLD, "OpStore Pointer .* does not match Object"),
    Fault("opt-phi-type", REPORTING, _FOLD, "OpPhi.s result type .* does not match"),
    Fault("cross-array-index", REPORTING, _ROUND_TRIP, "array index out of range", 8),
    Fault("cross-overload", REPORTING, _ROUND_TRIP, "no matching overloaded function", 8),
    _planted("count", TUNING),
    _planted("parity", TUNING),
    _planted("size", REPORTING),
    _planted("hash", REPORTING),
)
_HALF = _optimiser("--relax-float-ops --convert-relaxed-to-half")
ONLY_FOR_LEARNING = (
    Fault("opt-half-index", TUNING, _HALF, "does not match the type that results from indexing"),
    Fault("opt-unroll-abort", TUNING, _loop_pass("--loop-unroll-partial=2"), "Aborted"),
)
"""The priors learn from these too. None has a failing pass of the reporting part."""
BY_NAME = {fault.name: fault for fault in (*FAULTS, *ONLY_FOR_LEARNING)}
FOR_LEARNING = tuple(f for f in BY_NAME.values() if f.part == TUNING and not f.is_planted)
