"""Finding a reduced module's cause: cut it at its first wrong value, and test what is left."""

import attrs

from spirv_execution.interpreter.rules import Rule
from spirv_ir import from_binary
from spirv_reducer.groups.causes import cuts, siblings, traits
from spirv_reducer.groups.causes.blamed_options import options_to_blame
from spirv_reducer.groups.causes.canonical import canonical
from spirv_reducer.groups.causes.converting import can_be_word
from spirv_reducer.groups.causes.needed_memory import needed_memory
from spirv_reducer.groups.causes.needed_operations import NeededOperations
from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.groups.causes.subject import Subject
from spirv_reducer.groups.entry import Cause
from spirv_reducer.groups.operations import INVOCATIONS, RARE_SHAPES
from spirv_reducer.targets.template import Template

_MOST_CUTS = 12


def cause_of(probe: Prober, template: Template | None) -> Cause:
    reduced = probe.result.module
    whole = Subject(canonical(reduced, probe), probe.runs, from_binary(reduced).bound)
    if probe.runs and (pressure := traits.of_register_pressure(whole.dependence)):
        # Any operation would do to hold the registers.
        return Cause(sorted(pressure), [], [], is_telling=True)
    right: set[int] = set()
    part = _first_failing_part(whole, probe, right)
    found = NeededOperations(part or whole, probe, right)
    cause = _cause(found, probe)
    if part and not _explains(found, cause, whole, probe):
        of_whole = NeededOperations(whole, probe, right)
        if found.cured or found.is_undecided or of_whole.cured or not probe.runs:
            found, cause = of_whole, _cause(of_whole, probe)
    options = options_to_blame(found.subject.binary, template, probe) if found.cured else []
    return attrs.evolve(cause, options=options)


def _first_failing_part(whole: Subject, probe: Prober, right: set[int]) -> Subject | None:
    """The module up to its earliest wrong value. Those seen to be `right` are added to that."""
    module, dependence = whole.module, whole.dependence
    operations = [i for i in whole.operations if not (probe.runs and whole.only_carries(i))]
    operands = (module[n] for each in operations for n in each.operand_ids)
    values = [
        each
        for each in dict.fromkeys([*operations, *operands])
        if each.block and each.type_id and can_be_word(module, each.type_id)
    ]
    # A load and its users have one slice if they lead to a store to the same buffer.
    values.sort(key=lambda each: (len(dependence.slice_of(each)), dependence.code.index(each)))
    for value in values[:_MOST_CUTS]:
        for cut in cuts.ending_at(whole.binary, value.result_id, probe.runs):
            if (answer := probe(cut.binary)) is Answer.FAILS:
                return Subject(cut.binary, probe.runs, whole.bound, value.result_id)
            if answer is Answer.PASSES and cut.has_same_value:
                right.add(value.result_id)
    return None


def _explains(of_part: NeededOperations, cause: Cause, whole: Subject, probe: Prober) -> bool:
    """Whether a part fails for the same reason as the whole."""
    if of_part.cured:
        ids = (each.result_id for each in of_part.replaceable)
        return not probe.all_fail(cure for n in ids for cure in siblings.harmless(whole.binary, n))
    # A wrong value explains a later one, but a cut may meet another fault of control flow.
    is_plain = not traits.of_control_flow(of_part.subject.dependence) - {INVOCATIONS}
    return probe.runs and (cause.is_telling or is_plain) and not of_part.is_undecided


def _cause(found: NeededOperations, probe: Prober) -> Cause:
    """A reduction leaves some things by chance, so the less telling count only without others."""
    subject, barriers = found.subject, found.names & traits.BARRIERS
    flow = traits.of_control_flow(subject.dependence)
    needs, forms = found.names - barriers | flow & RARE_SHAPES, set[str]()
    untested = found.untested | flow & traits.USUAL_FLOW
    if probe.runs:
        memory = needed_memory(subject, probe)
        # A lost barrier makes a race of whatever memory it has guarded.
        is_explained = found.cured or (barriers and Rule.DATA_RACE in (probe.signature or ""))
        needs |= memory.needed if is_explained else memory.needed | memory.storage
        forms, untested = memory.untested, untested | memory.storage
    if is_telling := bool(needs):
        flow &= traits.CONSTRUCTS | ({INVOCATIONS} if needs & traits.UNIFORM_STORAGE else set())
    elif traits.BRANCH_ON_PHI in flow:  # Any construct would do to make the phi.
        flow &= {traits.BRANCH_ON_PHI, INVOCATIONS}
    elif flow <= {INVOCATIONS}:
        needs, flow = (forms or subject.remainder()) | subject.deciding(), set()
    elif not flow & (traits.CONSTRUCTS | {INVOCATIONS}):
        needs = subject.deciding()
    elif barriers:
        flow &= traits.CONSTRUCTS
    needs |= flow if found.cured else flow | barriers  # Beside a cure they only keep it defined.
    return Cause(sorted(needs), sorted(found.cures), [], is_telling, sorted(untested & needs))
