"""Whether each of spirv-opt's cases names its pass: `python -m benchmarks.tool_options`.

A case's own passes are spread among others, to a list of twenty on which it fails as before. One
that fails under `-O` or `-Os` gets just that flag, which is opened into more than twenty.
"""

import json
import os
import re
import tempfile
from pathlib import Path
from random import Random

from spirv_reducer.case.loading import load_case
from spirv_reducer.case.replaying import module_of
from spirv_reducer.hunting.tester import open_tester
from spirv_reducer.options import Options
from spirv_reducer.targets.tool_options import PRESETS
from tests.support.commands import ROOT, shrink, summary_of
from tests.support.tools import CONDA_FORGE

LENGTH = 20
OTHERS = """
    amd-ext-to-khr ccp cfg-cleanup combine-access-chains compact-ids convert-local-access-chains
    copy-propagate-arrays eliminate-dead-branches eliminate-dead-const eliminate-dead-functions
    eliminate-dead-inserts eliminate-dead-variables eliminate-insert-extract fix-storage-class
    eliminate-local-single-block flatten-decorations fold-spec-const-op-composite if-conversion
    inline-entry-points-opaque local-redundancy-elimination merge-blocks private-to-local
    reduce-load-size remove-duplicates strength-reduction strip-debug strip-nonsemantic unify-const
    vector-dce workaround-1209 wrap-opkill
"""


def cases():
    """Each folder, with its spirv-opt, its start, its passes and its input file if it has one."""
    for folder in sorted(ROOT.glob("bugs/opt-*")):
        (script,) = folder.glob("*.sh")
        flags = re.search(r'spirv-opt (-.*?) "\$1"', script.read_text())[1].split()
        start = folder / ("seq.pb" if script.name == "check.sh" else "shader.spv")
        yield folder, "spirv-opt", start, flags, None
    for folder in sorted(ROOT.glob("bugs/found/opt-*")):
        flags = json.loads((folder / "case.json").read_text())["command"].split()[1:-3]
        program = os.fspath(CONDA_FORGE / "bin/spirv-opt")
        yield folder, program, folder / "shader.spvasm", flags, folder / "inputs.json"


def among_others(flags, signature_with):
    """Another pass may hide the fault, so one that does is left out."""
    chance, wanted, listed = Random(0), signature_with(flags), list(flags)
    others = OTHERS.split()
    for other in chance.sample(others, len(others)) * 2:
        at = chance.randint(0, len(listed))
        longer = [*listed[:at], f"--{other}", *listed[at:]]
        if len(longer) <= LENGTH and signature_with(longer) == wanted:
            listed = longer
    return listed


def measure(program, start, flags, inputs):
    case = load_case(start, None, None)
    bare = type(case)(module_of(case))

    def signature_with(listed):
        command = f"{program} {' '.join(listed)} {{}} -o {{out}}"
        with open_tester(Options(through=command, inputs=inputs)) as tester:
            return getattr(tester.attempt(bare, 0), "signature", None)

    listed = flags if flags[0] in PRESETS else among_others(flags, signature_with)
    words = ["--through", f"{program} {{options}} {{}} -o {{out}}", start, "-j", "1"]
    words += [f"--tool-options={' '.join(listed)}", "--repeat-time", "0"]
    with tempfile.TemporaryDirectory() as folder:
        ran = shrink(*words, *(["--inputs", inputs] if inputs else []), "-o", Path(folder, "out"))
        if ran.status:
            return f"status {ran.status}: {ran.err.strip().splitlines()[0]}"
        summary = summary_of(Path(folder, "out"))
    checks = summary["passes"]["tool-options"]["checks"]
    return f"of {len(listed)}, {' '.join(summary['tool_options'])}, in {checks} checks"


def main():
    for folder, program, start, flags, inputs in cases():
        print(f"{folder.name} ({' '.join(flags)}): {measure(program, start, flags, inputs)}")


if __name__ == "__main__":
    main()
