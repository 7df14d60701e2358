"""Building and running `reproduce.c`, under the validation layer."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

_OWN_LINES = ("device ", "testing ")


class Ran(NamedTuple):
    status: int
    lines: list[str]
    """All that it printed, but for the list of devices. The layer's messages are among it."""


def built(source, *flags):
    """By the command that the file names, and with no warning."""
    program = Path(source).absolute().with_suffix(".out")
    command = ["cc", "-Wall", "-Werror", *flags, source, "-o", program, "-lvulkan", "-lm"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr
    return program


def run_on(program, icd_file, *words):
    settings = program.with_name("vk_layer_settings.txt")
    settings.write_text(
        "khronos_validation.report_flags = error,warn\n"
        "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n"
    )
    variables = {
        **dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), str(icd_file)),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_SETTINGS_PATH": str(settings),
        "XDG_CACHE_HOME": str(program.parent),
    }
    ended = subprocess.run(
        [program, *words], env=os.environ | variables, capture_output=True, text=True, timeout=120
    )
    lines = [each for each in ended.stdout.splitlines() if not each.startswith(_OWN_LINES)]
    return Ran(ended.returncode, lines)
