"""How many programs a runner declines before and after a hunt has learnt what it lacks.

`python -m benchmarks.lacks FOLDER --runner CMD`, where FOLDER is that of a hunt on that runner.
"""

import argparse
from collections import Counter
from pathlib import Path

from spirv_reducer.groups.folder import read_triage
from spirv_reducer.hunting.batches import try_batch
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.options import Options

FIRST_SEED = 10**9  # far from those that the hunt has learnt from


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runner", required=True)
    parser.add_argument("--subgroup-size", type=int)
    parser.add_argument("--programs", type=int, default=100)
    given = parser.parse_args()
    options = Options(runner=given.runner, subgroup_size=given.subgroup_size)
    lacks = sorted(each.name for each in read_triage(given.folder).hunt.lacks)
    for without in ([], lacks):
        seeds = range(FIRST_SEED, FIRST_SEED + given.programs)
        answers = try_batch([Recipe.draw(seed, (), without) for seed in seeds], {}, options)
        tried = [each for each in answers if each.digest]
        declines = Counter(each.decline for each in tried if each.decline)
        print(f"without {len(without)} names: {declines.total()} of {len(tried)} are declined")
        for message, count in declines.most_common(10):
            print(f"{count:5}  {message}")


if __name__ == "__main__":
    main()
