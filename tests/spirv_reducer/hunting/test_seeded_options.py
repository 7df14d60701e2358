import subprocess

import pytest

from spirv_ir import from_text, to_binary
from spirv_reducer.hunting.seeded_options import options_for
from spirv_reducer.hunting.spirv_opt_passes import LOOP_PASSES, OPENINGS, OTHER_PASSES
from spirv_reducer.options import Options
from spirv_reducer.targets.tool_options import parse_options
from tests.support.shaders import shader
from tests.support.tools import use_current_spirv_tools


def test_each_seed_draws_a_short_list_of_whole_options():
    given = " ".join(f"--flag{n} 'value {n}'" for n in range(20))
    options = Options(run="tool {options} {}", tool_options=given)
    drawn = [parse_options(options_for(options, seed).tool_options) for seed in range(100)]
    assert set(map(len, drawn)) == {1, 2, 3, 4, 5, 6}
    assert set().union(*drawn) == set(parse_options(given))


def test_only_spirv_opt_has_a_list_of_its_own():
    assert options_for(Options(run="tool {options} {}"), 0).tool_options is None
    assert options_for(Options(run="spirv-opt -O {}"), 0).tool_options is None
    assert options_for(Options(run="build/spirv-opt {options} {}"), 0).tool_options


@pytest.mark.needs("spirv-opt")
@pytest.mark.parametrize("is_current", [False, True], ids=["debian", "conda-forge"])
def test_spirv_opt_knows_every_pass(is_current, monkeypatch):
    if is_current:
        use_current_spirv_tools(monkeypatch)
    words = ["spirv-opt", *" ".join(OPENINGS + LOOP_PASSES + OTHER_PASSES).split(), "-", "-o", "-"]
    assert subprocess.check_output(words, input=to_binary(from_text(shader())))
