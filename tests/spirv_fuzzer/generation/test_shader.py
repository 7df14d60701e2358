import hashlib
import os
import subprocess
import sys

import pytest

from spirv_fuzzer.generation import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE, generate, names_in
from spirv_ir import Op, count_instructions, from_binary
from tests.support.shaders import complaint
from tests.support.tools import use_current_spirv_tools

DIGEST = "2d6767a7b485906a9cf545aff707af8c4f284bc266d3bc61064fba01d896b963"


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize("is_current", [False, True], ids=["debian", "conda-forge"])
def test_shaders_are_valid_for_vulkan(is_current, monkeypatch):
    if is_current:
        use_current_spirv_tools(monkeypatch)
    for seed in range(is_current, 60, 2):
        assert not complaint(generate(seed), "--target-env", "vulkan1.1"), seed


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_a_seed_gives_the_same_bytes_anywhere(hash_seed):
    program = (
        "import sys; from spirv_fuzzer.generation import generate;"
        "sys.stdout.buffer.writelines(generate(seed) for seed in range(12))"
    )
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    written = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert hashlib.sha256(written).hexdigest() == DIGEST


def test_seeds_differ_even_in_sign_or_past_64_bits():
    seeds = [0, 1, -1, 2**64, 2**64 + 1]
    assert len({generate(seed, MIN_SIZE) for seed in seeds}) == len(seeds)


@pytest.mark.parametrize(("size", "seeds"), [(MIN_SIZE, 30), (DEFAULT_SIZE, 10), (MAX_SIZE, 1)])
def test_size_is_roughly_the_number_of_instructions(size, seeds):
    for seed in range(seeds):
        assert 0.8 * size <= count_instructions(generate(seed, size)) <= 1.1 * size + 200


@pytest.mark.parametrize("size", [-1, MIN_SIZE - 1, MAX_SIZE + 1])
def test_rejects_a_size_past_the_limits(size):
    with pytest.raises(ValueError, match="from 100 to 20,000"):
        generate(0, size)


def test_each_seed_uses_its_own_features_and_most_need_no_optional_one():
    opcodes = [[i.opcode for i in from_binary(generate(seed)).walk()] for seed in range(50)]
    common = (Op.Phi, Op.Switch, Op.LoopMerge, Op.FunctionCall, Op.VectorShuffle, Op.SDiv, Op.FMul)
    for opcode in common:
        assert 3 <= sum(opcode in each for each in opcodes) <= 47, opcode
    optional = {"Int8", "Int16", "Int64", "Float16", "Float64", "PhysicalStorageBufferAddresses"}
    assert sum(optional.isdisjoint(names_in(generate(seed))) for seed in range(50)) >= 35
