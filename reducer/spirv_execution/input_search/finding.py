"""Finding a few sets of inputs for a module, and saying what they leave out."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs

from spirv_execution.input_search.search import Search
from spirv_execution.input_search.variables import Constant, Member, Pattern, Variable
from spirv_execution.interface.entry_names import entry_point_names
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs, name_of_slot
from spirv_execution.interface.members import MemberNames
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for, reading_module
from spirv_execution.interpreter import Conditions
from spirv_ir import Instruction, from_binary
from spirv_ir.disassembly import format_instruction

_MOST_ENTRY_POINTS = 16
_MOST_GUARDS = 3
_MOST_NAMED = 3


@attrs.frozen
class Found:
    sets: tuple[Inputs, ...] = ()
    """The best come first. On each, the module is safe to run."""
    code: int = 0
    """The instructions of the entry points and their callees."""
    ran: int = 0
    computing: int = 0
    """Those that compute something which could reach an output."""
    exercised: int = 0
    """Those whose results did reach a compared output."""
    guards: tuple[tuple[int, str], ...] = ()
    """What keeps the most code from running, each with the instructions behind it."""
    work: int = 0

    def __add__(self, other: "Found") -> "Found":
        return Found(*(a + b for a, b in zip(*map(_fields, (self, other)), strict=True)))

    def __str__(self) -> str:
        share = int(100 * self.exercised / self.computing) if self.computing else 0
        lines = [f"The inputs carried {share}% of the shader's computations into compared outputs."]
        if self.guards:
            lines.append("Most of the code that never ran lies behind:")
        worst = sorted(self.guards, key=lambda guard: -guard[0])[:_MOST_GUARDS]
        return "\n".join([*lines, *(f"    {text}" for _, text in worst)])


def find_inputs(
    module: bytes,
    feed: Feed,
    conditions: Conditions,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Found:
    """What `feed` gives stays as it is. Without an entry point in it, each gets sets of its own."""
    found = Found()
    try:
        with reading_module():
            _, *others = entry_point_names(from_binary(module))[:_MOST_ENTRY_POINTS] or [""]
    except UnsupportedError:
        return found
    names = [feed.inputs.entry_point, *(() if feed.inputs.entry_point else others)]

    def tell(number: int, done: float) -> None:
        on_progress((number + done) / len(names))

    for number, name in enumerate(names):
        own = feed.with_inputs(attrs.evolve(feed.inputs, entry_point=name))
        try:
            planned = plan_for(module, own)
            if conditions.subgroup_size and planned.plan.is_only_interpreted:
                continue  # The inputs are for a device, which would refuse them.
            with reading_module():
                search = Search(own, planned, conditions, 1 / len(names), partial(tell, number))
        except UnsupportedError:
            continue
        search.run()
        found += _result(search, planned)
    on_progress(1)
    return found


def _fields(found: Found) -> tuple[Any, ...]:
    return attrs.astuple(found, recurse=False)


def _result(search: Search, planned: Planned) -> Found:
    runner, chosen = search.scorer, search.chosen()
    blocks = frozenset[int]().union(*(run.blocks for run in chosen))
    exercised = {goal.of for run in chosen for goal in run.goals}
    computing = {goal.of for goal in runner.goals if isinstance(goal.of, Instruction)}
    return Found(
        tuple(run.inputs for run in chosen),
        len(runner.flow.instructions),
        sum(each.home.id in blocks for each in runner.flow.instructions),
        len(computing),
        len(computing & exercised),
        tuple(_guards(search, planned, blocks)),
        search.spent,
    )


def _guards(search: Search, planned: Planned, blocks: frozenset[int]) -> Iterator[tuple[int, str]]:
    module, names = planned.module, MemberNames(planned.module, planned.interface.used)
    for branch, size in sorted(search.unreached(blocks), key=lambda each: -each[1])[:_MOST_GUARDS]:
        read = [_name(each, names) for each in search.scorer.variables.reaching(branch)]
        read = list(dict.fromkeys(read))
        text = f"`{format_instruction(module, branch)}` ({size:,} instruction{'s' * (size > 1)})"
        if read:
            more = f" and {len(read) - _MOST_NAMED} more" * (len(read) > _MOST_NAMED)
            text += f", which depends on {', '.join(read[:_MOST_NAMED])}{more}"
        yield size, text


def _name(variable: Variable, names: MemberNames) -> str:
    if isinstance(variable, Constant):
        return f"SpecId {variable.number}"
    if isinstance(variable, Member):
        member = names.name(variable.slot, variable.leaf.path)
        return f"member {member} of {name_of_slot(variable.slot)}"
    return name_of_slot(variable.slot) if isinstance(variable, Pattern) else f'"{variable.key}"'
