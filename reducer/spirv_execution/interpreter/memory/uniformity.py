"""The rule that a descriptor is the same in all invocations, unless the access says otherwise."""

import numpy as np

from spirv_execution.interface.plan import FRAGMENT, WITH_WORKGROUPS
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.interpreter.lanes import Lanes
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.memory.accessors import first_of
from spirv_execution.interpreter.memory.divergence import QUAD
from spirv_execution.interpreter.memory.pointer import Choice, Pointer
from spirv_execution.interpreter.memory.resources import Handle
from spirv_execution.interpreter.ordering import Level
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op
from spirv_ir.enums import Decoration
from spirv_ir.opcodes import ACCESS_CHAINS

_WITHOUT_ACCESS = ACCESS_CHAINS | {Op.SampledImage, Op.ImageTexelPointer}


def require_uniform_descriptor(site: Site, pointer_id: int, pointer: Pointer) -> None:
    """`pointer` is a choice. Without NonUniform, it must be of one descriptor in a subgroup."""
    machine, batch, opcode = site.machine, site.machine.batch, site.instruction.opcode
    assert isinstance(pointer.memory, Choice)
    memories = [option.memory for option in pointer.memory.options]
    if opcode in _WITHOUT_ACCESS or (opcode == Op.Load and isinstance(memories[0], Handle)):
        return
    names = [getattr(m.texels if isinstance(m, Handle) else m, "name", "") for m in memories]
    resources = machine.planned.plan.resources
    kinds = [r.kind for r in resources if names[0] in map(r.name, range(len(r.contents)))]
    if not kinds or _is_declared(site, pointer_id, kinds[0]):
        return
    chosen = [Lanes(np.array([names.index(each) for each in names])[np.atleast_1d(pointer.offset)])]
    lanes, stage = np.arange(batch.size), machine.planned.plan.stage
    if stage == FRAGMENT or machine.has_known_subgroups:
        quads = lanes - lanes % QUAD
        first = quads if stage == FRAGMENT else first_of(machine, Level.SUBGROUP, lanes)
        differs = batch.varies(chosen, first)
        site.forbid(
            Rule.NON_UNIFORM, differs, detail="a descriptor that is not declared NonUniform"
        )
    group = batch.group_size if stage in WITH_WORKGROUPS else batch.size
    if batch.varies(chosen, lanes - lanes % group).any() and not machine.doubt:
        text = machine.text(site.instruction)
        machine.doubt = f"the descriptor of {text} may differ within a subgroup, without NonUniform"


def _is_declared(site: Site, pointer_id: int, kind: str) -> bool:
    kind = "SAMPLED_IMAGE" if kind == "COMBINED_IMAGE_SAMPLER" else kind
    capability = f"{kind.title().replace('_', '')}ArrayNonUniformIndexing"
    declared = (name.removesuffix("EXT") for name in capabilities_of(site.machine.module))
    return site.machine.is_decorated(pointer_id, Decoration.NonUniform) and capability in declared
