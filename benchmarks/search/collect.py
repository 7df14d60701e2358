"""Finds the benchmark's cases anew: `python -m benchmarks.search.collect [SEEDS]`.

Each fault gets the first seeds whose variant shows it and whose original does not.
"""

from argparse import ArgumentParser
from collections import Counter
from functools import cache

from benchmarks.search.cases import BenchmarkCase, digest_of, recipe_of, save_cases
from benchmarks.search.faults import FAULTS, output_of


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="?", type=int, default=3000)
    cases, counts = [], Counter()
    for seed in range(parser.parse_args().seeds):
        if not (recipe := recipe_of(seed)).steps:
            continue
        program, output = recipe.make(), cache(output_of)
        for fault in FAULTS:
            if counts[fault] < fault.most_cases and fault.is_caused_by(program, output):
                counts[fault] += 1
                cases.append(BenchmarkCase(fault.name, seed, digest_of(program)))
                print(cases[-1].name, flush=True)
                save_cases(cases)


if __name__ == "__main__":
    main()
