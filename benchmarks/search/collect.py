"""Finds cases, and stores them: `python -m benchmarks.search.collect FAULT...`.

Each fault gets the first seeds whose variant shows it and whose original does not. A program is
what `shrink hunt` makes of the conformance shaders. The stored cases stay, and their seeds are
passed over, since those may make other programs by now.
"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from functools import cache

import attrs

from benchmarks.search import cases
from benchmarks.search.faults import BY_NAME, FOR_LEARNING, output_of
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.hunting.shaders import load_shaders

_SEEDS, _SEEDS_FOR_LEARNING = 3000, 520
_MOST_CASES_FOR_LEARNING = 20  # of one fault
# A hunt's recordings are short, and users bring long ones too.
_ONE_LONG_IN, _LONG_STEPS = 5, 1000


def recipes(is_for_learning: bool) -> Iterator[Recipe]:
    shaders, first = load_shaders([cases.SHADERS], None, None, print), cases.FIRST_SEED_FOR_LEARNING
    for seed in range(first, first + _SEEDS_FOR_LEARNING) if is_for_learning else range(_SEEDS):
        if not (recipe := Recipe.draw(seed, shaders)).steps:
            continue
        if seed % _ONE_LONG_IN:
            yield recipe
        elif not is_for_learning:  # A long one costs as much as ten others.
            yield attrs.evolve(recipe, steps=_LONG_STEPS)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="+", choices=BY_NAME, metavar="FAULT")
    parser.add_argument("--for-learning", action="store_true", help="only for the priors")
    given = parser.parse_args()
    faults, stored = [BY_NAME[name] for name in given.faults], cases.all_cases()
    if given.for_learning and not set(faults) <= set(FOR_LEARNING):
        parser.error("the priors learn only from the real faults of the tuning part")
    programs = {case.seed: case.load() for case in stored}
    counts = Counter(c.fault for c in stored if c.is_only_for_learning == given.for_learning)
    for recipe in recipes(given.for_learning):
        if recipe.seed in programs:
            continue
        program, output = recipe.make(), cache(output_of)
        for fault in faults:
            most = _MOST_CASES_FOR_LEARNING if given.for_learning else fault.most_cases
            if counts[fault] < most and fault.is_caused_by(program, output):
                counts[fault] += 1
                programs[recipe.seed] = program
                stored.append(cases.BenchmarkCase.of(fault, recipe.seed, program))
                print(stored[-1].name, flush=True)
    cases.save_programs(programs)
    cases.save_index(stored)


if __name__ == "__main__":
    main()
