"""The code that a failure's message names, as when a tool's output has become undefined."""

from spirv_ir import Instruction, Module
from spirv_reducer.signatures.mentions import Mentions


def mentioned_code(module: Module, mentions: Mentions) -> list[Instruction]:
    """The code that has one of the ids or, lacking a result, uses only those.

    The ids are those of the tool's output, but most tools keep most ids. The code may have run
    only there.
    """
    named = [each for each in map(module.get, sorted(mentions.ids)) if each and each.block]
    users = (user for each in named for user in module.users(each.result_id))
    quoted = [i for i in users if not i.result_id and mentions.ids.issuperset(i.operand_ids)]
    found = dict.fromkeys([*(each for each in named if each.type_id), *quoted])
    return [each for each in found if each.block]
