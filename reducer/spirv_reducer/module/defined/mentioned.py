"""The code that a failure's message names, as when a tool's output has become undefined."""

from spirv_ir import Instruction, Module
from spirv_reducer.module.defined.run import TracedRun
from spirv_reducer.signatures.mentions import Mentions


def mentioned_code(module: Module, run: TracedRun, mentions: Mentions) -> list[Instruction]:
    """What ran, and has one of the ids or, lacking a result, uses only those.

    The ids are those of the tool's output, but most tools keep most ids.
    """
    named = [each for each in map(module.get, sorted(mentions.ids)) if each and each.block]
    users = (user for each in named for user in module.users(each.result_id))
    quoted = [i for i in users if not i.result_id and mentions.ids.issuperset(i.operand_ids)]
    found = dict.fromkeys([*(each for each in named if each.type_id), *quoted])
    return [each for each in found if each.block and run.has_run(each)]
