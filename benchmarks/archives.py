"""The cost of listing an archive, and one ten times as large: `python -m benchmarks.archives`."""

import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.bugs import SHRINK
from tests.support.archives import Recording

COUNTS = (1, 2_000, 20_000)


def write_archive(path, count):
    recording = Recording()
    for _ in range(count):
        recording.graphics("vert", "frag")
    return path.write_bytes(recording.data())


def main():
    for count in COUNTS:
        # A child starts with the peak memory of this process, so another one writes the archive.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            size = pool.submit(write_archive, path := Path(folder, "game.foz"), count).result()
            listing = subprocess.Popen([SHRINK, "show", path], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(listing.pid, 0)
        assert status == 0
        cost = f"{usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MB"
        print(f"{count:,} pipelines in {size / 1e6:.1f} MB: {cost}", flush=True)


if __name__ == "__main__":
    main()
