"""What a seed puts into the user's command: itself for `{seed}`, and a list for `{options}`."""

import attrs

from spirv_fuzzer.chance import Chance
from spirv_reducer.hunting.spirv_opt_passes import draw_passes
from spirv_reducer.options import Options
from spirv_reducer.targets.template import Template, takes_options, with_seed
from spirv_reducer.targets.tool_options import options_text, parse_options

# A list is short, so that one option that often fails does not hide the faults of the rest.
_MOST_OPTIONS = 6


def options_for(options: Options, seed: int) -> Options:
    options, chance = with_seed(options, seed), Chance(seed, "tool options")
    if not takes_options(options):
        return options
    if options.tool_options is not None:
        given = parse_options(options.tool_options)
        count = 1 + chance.below(min(len(given), _MOST_OPTIONS))
        drawn = " ".join(options_text(chance.shuffled(given)[:count]))
    elif Template(options.run or options.through or "", "").spirv_opt:
        drawn = draw_passes(chance, 1 + chance.below(_MOST_OPTIONS))
    else:
        return options  # Its template will ask for --tool-options.
    return attrs.evolve(options, tool_options=drawn)
