import json
import math
from pathlib import Path

from spirv_reducer.cli.arguments import make_parser, options_from
from spirv_reducer.cli.reduction_arguments import add_reduction_arguments
from spirv_reducer.migrations import migrate_summary
from spirv_reducer.options import FLAGS, Options

OTHER_VALUES = {
    **dict.fromkeys(("interesting", "run", "through", "against", "match"), "-it's {} é"),
    **dict.fromkeys(("vulkan", "keep_defined", "differs", "exact", "whole_steps"), True),
    **dict.fromkeys(("runner", "tool_options"), "-it's {} é"),
    **dict.fromkeys(("keep_interface", "compile_only"), True),
    **dict.fromkeys(("jobs", "retries", "max_checks", "repeat_time"), 3),
    "subgroup_size": 32,
    "then_module": True,
    "run_unverified": True,
    "robust": False,
    "validate": False,
    "devices": ("0", "a b"),
    "inputs": Path("my inputs.json"),
    "tolerance": 0.0,
    "budget": 5000,
    "strategy": "ddmin",
    "skipped_passes": ("hints", "stage"),
    "timeout": math.inf,
    **dict.fromkeys(("max_time", "slow_after", "slow_per_1000"), 1.5),
    "validator_flags": ("--scalar-block-layout", "--max-id-bound", "9"),
    "target_env": "vulkan1.1",
}


def test_every_option_survives_a_command_line_and_json():
    assert OTHER_VALUES.keys() == FLAGS.keys()
    add_reduction_arguments(parser := make_parser("shrink", ""))
    for name, value in OTHER_VALUES.items():
        options = Options(**{name: value})
        assert options_from(parser.parse_args(options.to_argv())) == options
        stored = json.dumps(options.given(), allow_nan=False)
        assert Options.from_given(json.loads(stored)) == options


def test_an_earlier_summarys_command_and_output_become_data():
    command = "shrink -j2 --relax-block-layout --through 'a {} {out}' --timeout=3 in.spv -o out"
    output = "set 0 binding 1: value 7 is -1.5, not 2, and 3 more differ"
    migrated = migrate_summary({"shrink_command": command, "output": output})
    assert Options.from_given(migrated["options"]) == Options(
        jobs=2, validator_flags=["--relax-block-layout"], through="a {} {out}", timeout=3
    )
    assert list(migrated["wrong_value"].values()) == ["set 0 binding 1", "7", "-1.5", "2"]
