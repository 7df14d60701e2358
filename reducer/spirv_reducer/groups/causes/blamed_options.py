"""Finding the other passes of a tool that miscompile a module once the blamed one is left out."""

from bisect import bisect_left

from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tool_options import ToolOptions, opened

_MOST_BLAMED = 3


def options_to_blame(module: bytes, template: Template | None, probe: Prober) -> list[str]:
    """Several passes may share the faulty code, such as a folder of constants."""
    needed = probe.result.tool_options
    if not (template and needed):
        return []
    given = opened(template.options, template.spirv_opt) if template.spirv_opt else template.options
    blamed = [_flag(needed[-1])]
    while len(blamed) < _MOST_BLAMED:
        rest = tuple(each for each in given if _flag(each) not in blamed)
        if not rest or probe(module, rest) is not Answer.FAILS:
            break
        blamed.append(_flag(_first_failing(module, rest, probe)))
    return blamed


def _first_failing(module: bytes, options: ToolOptions, probe: Prober) -> tuple[str, ...]:
    def fails(last: int) -> bool:
        return probe(module, options[: last + 1]) is Answer.FAILS

    return options[bisect_left(range(len(options) - 1), True, key=fails)]


def _flag(option: tuple[str, ...]) -> str:
    return option[0].partition("=")[0]
