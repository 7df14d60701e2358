"""Exported tests, run by Amber itself. Name this file to pytest, with `amber` on PATH.

Amber has to be built from source, so the file's name keeps it out of the test suite.
"""

import subprocess

from spirv_reducer.export.amber import amber_test
from tests.support.glsl import NO_FACTS, compute, fragment, shader_file


def test_amber_passes_equal_shaders_and_fails_others(tmp_path):
    def passes(original, variant):
        path = tmp_path / "test.amber"
        path.write_text(amber_test(original, variant, NO_FACTS, None, ""))
        command = ["amber", "-d", "-v", "1.1", path]
        return subprocess.run(command, check=False).returncode == 0

    for name in ("buffers.comp", "images.comp", "widths.comp", "varyings.frag"):
        assert passes(shader_file(name), shader_file(name))
    assert not passes(compute("data[0] = 1;"), compute("data[0] = 2;"))
    assert not passes(fragment("colour = vec4(1);"), fragment("colour = vec4(0.5);"))
