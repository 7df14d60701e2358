"""What a compute shader gives on lavapipe, by a script that shares no code with shrink."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bugs" / "run_compute.py"


def run_compute(path):
    # The script takes the first device, so lavapipe is made the only one.
    drivers = ":".join(map(str, Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")))
    environment = os.environ | {"VK_ICD_FILENAMES": drivers}
    command = [sys.executable, SCRIPT, path]
    return subprocess.check_output(command, env=environment, text=True, timeout=120).strip()
