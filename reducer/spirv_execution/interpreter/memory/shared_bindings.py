"""Variables that share a binding, which a compiler may take for different memory."""

from collections import Counter

import numpy as np

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.reflection import slot_of
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.watching import WordAccess
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration
from spirv_ir.opcodes import ACCESS_CHAINS

_DERIVING = ACCESS_CHAINS | {Op.Load, Op.CopyObject, Op.ImageTexelPointer}
_NOBODY, _SEVERAL, _ALIASED = 0, -1, -2


class SharedBindings:
    """Ends a run that writes a word, and reaches it through two variables that are not Aliased."""

    def __init__(self, machine: Machine) -> None:
        module, planned = machine.module, machine.planned
        slots = {
            i.result_id: slot_of(module, i.result_id)
            for i in module.section(Section.GLOBALS)
            if i.opcode == Op.Variable and i.result_id in planned.interface.used
            if decoration(module, i.result_id, Decoration.Binding)
        }
        counts = Counter(slots.values())
        apart = (v for v in slots if not machine.is_decorated(v, Decoration.Aliased))
        shared = {slots[variable] for variable in apart if counts[slots[variable]] > 1}
        self.names = {
            resource.name(element)
            for resource in planned.plan.resources
            if resource.is_output and (resource.set, resource.binding) in shared
            for element in range(len(resource.contents))
        }
        """Those of the memories to watch."""
        self._words: dict[str, tuple[Array, Array]] = {}
        """For each word, the variable that has reached it, and whether it has been written."""

    def watch(self, site: Site, accesses: list[WordAccess]) -> None:
        for memory, lanes, words, writes in accesses:
            if memory.name not in self.names:
                continue
            if memory.name not in self._words:
                count = len(memory.taints)
                self._words[memory.name] = np.zeros(count, np.int32), np.zeros(count, np.bool_)
            reached_by, is_written = self._words[memory.name]
            own = _variable_of(site, writes)
            reached_by[words] = np.where(np.isin(reached_by[words], (_NOBODY, own)), own, _SEVERAL)
            is_written[words] |= writes
            overlaps = np.zeros(site.machine.batch.size, np.bool_)
            overlaps[lanes] = is_written[words] & (reached_by[words] == _SEVERAL)
            site.forbid(Rule.ALIASING, overlaps, detail=memory.name)


def _variable_of(site: Site, writes: bool) -> int:
    """The variable that an access goes through. Those that are Aliased count as one."""
    module, instruction = site.machine.module, site.instruction
    source = module[instruction.operands[instruction.opcode == Op.CopyMemory and not writes]]
    while source.opcode in _DERIVING:
        source = module[source.operands[0]]
    if source.opcode != Op.Variable or source.function:
        raise UnsupportedError("it passes on a pointer to one of the variables of a shared binding")
    is_aliased = site.machine.is_decorated(source.result_id, Decoration.Aliased)
    return _ALIASED if is_aliased else source.result_id
