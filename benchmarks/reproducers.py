"""Exporting real modules and archives as C, and running each program on correct drivers.

    python -m benchmarks.reproducers FOLDER [--sample N]

A program is written for the first of the drivers that takes the case, and is run on all of them
under the validation layer. Of an archive, one pipeline is taken.
"""

import argparse
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from spirv_reducer.case.archives import keys_in, open_archive
from tests.support.commands import shrink
from tests.support.reproducers import built, run_on
from tests.support.tools import DRIVERS


def export(path, source):
    """Returns the driver that took it, or None, and what shrink said."""
    flags = []
    if path.suffix == ".foz":
        with open_archive(path) as archive:
            _, chosen = random.Random(path.name).choice(keys_in(archive, path))
        flags = ["--pipeline", f"{chosen:016x}"]
    for driver, icd_file in DRIVERS.items():
        status, _, said = shrink("export", "--c", path, *flags, "--device", icd_file, "-o", source)
        if status == 0:
            return driver, said
    return None, said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="take this many files, at random")
    arguments, counts, lengths = parser.parse_args(), Counter(), []
    paths = sorted(each for each in arguments.folder.rglob("*") if each.suffix in (".spv", ".foz"))
    for path in random.Random(0).sample(paths, arguments.sample or len(paths)):
        with tempfile.TemporaryDirectory() as folder:
            driver, said = export(path, source := Path(folder, "reproduce.c"))
            print(f"{path.relative_to(arguments.folder)}: {said.strip()[:150]}", flush=True)
            counts["written" if driver else "refused"] += 1
            if not driver:
                continue
            lengths.append(source.read_text().count("\n"))
            program = built(source)
            for other, icd_file in DRIVERS.items():
                status, lines = run_on(program, icd_file)
                # Newer layers warn of a setting's old name, which is not the program's doing.
                messages = [e for e in lines if "Validation " in e and "-SETTINGS" not in e]
                has_message = bool(messages)
                where = "its own driver" if other == driver else "another driver"
                counts[f"status {status} on {where}{', with a message' * has_message}"] += 1
                if status or has_message or other == driver:
                    print(f"    {other}: {lines[-1]}", *(e[:300] for e in messages[:1]))
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
    print(f"lines: median {statistics.median(lengths):.0f}, most {max(lengths)}")


if __name__ == "__main__":
    main()
