"""The reduction of wrong results, beside spirv-reduce with a plain comparing script.

`python -m benchmarks.wrong_results [CASE...]` uses the figures in each case's
spirv-reduce-plain.json. With `--record` it first runs spirv-reduce, which takes long, and rewrites
them.

The share of time is that of a `shrink` process, with its usual repeats, in spirv-reduce's checks
alone. Each of those is taken to cost what the script does on our result, which is the smaller.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.costs import SHRINK, cost_of
from benchmarks.plain_comparison import cost_as_a_script, reduce_with_plain_check
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import interpret
from spirv_ir import count_instructions
from tests.support.wrong_results import CASES, check_of, flaws_of, reduce_case, small_form

PEER_FIGURES = "spirv-reduce-plain.json"
MOST_PEER_CHECKS = 5000


def record(case: Path, checks: int, result: bytes, has_ended: bool) -> None:
    """The plain check runs on the default inputs, so the result is judged on those."""
    execution = interpret(plan_for(result, Feed({})))
    figures = {
        "checks": checks,
        "instructions": count_instructions(result),
        "ran_to_its_end": has_ended,
        "status": execution.status,
        "reason": execution.reason,
    }
    (case / PEER_FIGURES).write_text(json.dumps(figures, indent=1) + "\n")


def _row(name: str, *columns: object) -> None:
    print(f"{name:22}", *(f"{column:>19}" for column in columns), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="names of folders in bugs/ (default: all)")
    parser.add_argument("--record", action="store_true", help="run spirv-reduce too")
    arguments = parser.parse_args()
    print("Each pair is shrink / spirv-reduce. A + marks a run that was stopped before its end.")
    _row("case", "checks", "instructions", "small form", "share of wall, CPU", "result")
    rows, undefined = [], 0
    for name in arguments.cases or CASES:
        case = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            if arguments.record:
                record(case, *reduce_with_plain_check(case, Path(folder), MOST_PEER_CHECKS))
            output = Path(folder, "reduced")
            checks, flaws = reduce_case(case, output), flaws_of(case, output)
            timed = Path(folder, "timed")
            ours = cost_of(*SHRINK, *check_of(case), case / "shader.spv", "-o", timed, "-j", "1")
            one_check = cost_as_a_script(case, output / "variant.spv")
            size = count_instructions((output / "variant.spv").read_bytes())
        peer = json.loads((case / PEER_FIGURES).read_text())
        undefined += peer["status"] == "undefined"
        wall, cpu = ours.wall / one_check.wall, ours.cpu / one_check.cpu
        shares = wall / peer["checks"], cpu / peer["checks"]
        rows.append((checks, peer["checks"], size, peer["instructions"], small_form(case), *shares))
        _row(
            name,
            f"{checks} / {peer['checks']}{'' if peer['ran_to_its_end'] else '+'}",
            f"{size} / {peer['instructions']}",
            small_form(case),
            "{:.3f}, {:.3f}".format(*shares),
            f"{'; '.join(flaws) or 'true'} / {peer['status']}",
        )
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    pairs = (f"{a:.1f} / {b:.1f}" for a, b in (means[:2], means[2:4]))
    _row("geometric mean", *pairs, f"{means[4]:.1f}", "{:.3f}, {:.3f}".format(*means[5:]))
    print(f"shrink needs {means[0] / means[1]:.3f} of spirv-reduce's checks.")
    print(f"{undefined} of spirv-reduce's {len(rows)} results are undefined.")


if __name__ == "__main__":
    main()
