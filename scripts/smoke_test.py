"""Uses each dependency of an installed `shrink` once. CI runs it at their lowest versions."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import LocalCluster

ROOT = Path(__file__).parents[1]
QUICK_START = ROOT / "bugs/quick-start"


def shrink(*words: str | Path) -> None:
    program = Path(sys.executable).with_name("shrink")
    subprocess.run([program, *words], stdout=subprocess.DEVNULL, check=True)


def main(folder: Path) -> None:
    shutil.copytree(QUICK_START, folder / "cases/a")
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp",
        host="127.0.0.1", dashboard_address="127.0.0.1:0", local_directory=folder,
    ) as cluster:  # fmt: skip
        scheduler = cluster.scheduler_address
        shrink("triage", "-q", folder / "cases", "-o", folder / "out", "--scheduler", scheduler)
    shrink("run", QUICK_START / "original.spv")
    shrink("run", "--vulkan", QUICK_START / "original.spv")
    # Nothing above draws a live line or a picture.
    imports = "import spirv_reducer.cli.display.live, PIL.Image"
    subprocess.run([sys.executable, "-c", imports], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
