import pytest

from spirv_reducer.targets.naming import command_name

NAMES = {
    "./tool-a {}": "tool-a",
    "/home/ann/build/bin/spirv-opt -O {} -o {out}": "spirv-opt",
    "TOKEN='a secret' env B=1 timeout -k 1 5s '/my tools/cc' {} 2>&1 > log": "cc",
    "spirv-opt {} -o $TMPDIR/o && spirv-val $TMPDIR/o; spirv-cross $TMPDIR/o": (
        "spirv-opt + spirv-cross"
    ),
    "spirv-dis {} | grep -q OpSwitch && kill -SEGV $$": "spirv-dis",
    "cd build\npython3 -u scripts/varied.py {seed} {}": "varied.py",
    "wine64 dxc.exe {}": "dxc.exe",
    "bash -ec 'if ! naga {}; then exit 1; fi'": "naga",
    "$HOME/tint < {}": "tint",
    "perl -pe 's/a(b)/c d/' {} > {out}": "perl",
    "tool 'open {}": "tool",
}


@pytest.mark.parametrize(("command", "name"), NAMES.items())
def test_a_command_is_named_by_its_programs_alone(command, name):
    assert command_name(command) == name
