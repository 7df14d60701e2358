"""Turns scalar and vector variables into values, as a back end does before anything else.

A fault thus has the same trigger whether a shader was written with variables or with phis.
"""

from benchmarks.back_ends.shader import Shader
from spirv_ir import Function, Instruction, Op
from spirv_ir.analysis.types import pointee_type
from spirv_ir.editing import kill


def promote_variables(shader: Shader) -> None:
    for function in shader.flows:
        _Promotion(shader, function).run()


class _Promotion:
    def __init__(self, shader: Shader, function: Function) -> None:
        self._shader, self._module, self._function = shader, shader.module, function
        self._flow = shader.flows[function]
        self._variables = {
            i.result_id: i for i in function.entry.instructions if self._can_promote(i)
        }
        self._stored: dict[tuple[int, int], int] = {}
        """By variable and block, what is there at the block's end."""
        self._phis: dict[tuple[int, int], int] = {}
        self._unfilled: list[tuple[int, int]] = []
        self._replaced: dict[int, int] = {}

    def run(self) -> None:
        module = self._module
        accesses = [
            i
            for i in self._function.walk()
            if i.opcode in (Op.Load, Op.Store) and i.operands[0] in self._variables
        ]
        self._find_loaded_values(accesses)
        for (variable, label), sources in self._needed_phis().items():
            pairs = (
                (sources.get(each) or self._initial(variable), each)
                for each in self._flow.predecessors[label]
            )
            operands = [each for pair in pairs for each in pair]
            phi = Instruction(Op.Phi, self._type(variable), self._phis[variable, label], operands)
            module.insert(module.block(label), 0, phi)
        for gone in (*accesses, *self._variables.values()):
            kill(module, gone)
        final = {old: self._final(old) for old in self._replaced}
        for user in self._function.walk():
            if not final.keys().isdisjoint(user.operand_ids):
                module.update(user, operands=user.renamed_operands(final))

    def _can_promote(self, variable: Instruction) -> bool:
        if variable.opcode != Op.Variable:
            return False
        users = (user for user in self._module.users(variable.result_id) if user.block)
        return self._shader.is_plain(pointee_type(self._module, variable.type_id)) and all(
            user.opcode in (Op.Load, Op.Store) and user.operands[0] == variable.result_id
            for user in users
        )

    def _type(self, variable: int) -> int:
        return pointee_type(self._module, self._variables[variable].type_id)

    def _initial(self, variable: int) -> int:
        given = self._variables[variable].operands[1:]
        return given[0] if given else self._shader.zero(self._type(variable))

    def _find_loaded_values(self, accesses: list[Instruction]) -> None:
        waiting = []
        for access in accesses:
            place = access.operands[0], access.home.id
            if access.opcode == Op.Store:
                self._stored[place] = access.operands[1]
            elif place in self._stored:
                self._replaced[access.result_id] = self._stored[place]
            else:
                waiting.append((access.result_id, place))
        self._replaced |= {load: self._at_start(*place) for load, place in waiting}

    def _at_start(self, variable: int, label: int) -> int:
        while label in self._flow.reachable and (sources := self._flow.predecessors[label]):
            if len(sources) > 1:
                if (variable, label) not in self._phis:
                    self._phis[variable, label] = self._shader.fresh_id()
                    self._unfilled.append((variable, label))
                return self._phis[variable, label]
            if value := self._stored.get((variable, label := sources[0])):
                return value
        return self._initial(variable)

    def _needed_phis(self) -> dict[tuple[int, int], dict[int, int]]:
        """Those that join different values, each with its values by predecessor."""
        phis, flow = {}, self._flow
        while self._unfilled:
            variable, label = self._unfilled.pop()
            phis[variable, label] = {
                each: self._stored.get((variable, each)) or self._at_start(variable, each)
                for each in flow.predecessors[label]
                if each in flow.reachable
            }
        count = None
        while count != (count := len(phis)):
            for place in reversed(list(phis)):
                others = set(map(self._final, phis[place].values())) - {self._phis[place]}
                if len(others) == 1:
                    self._replaced[self._phis[place]] = others.pop()
                    del phis[place]
        return phis

    def _final(self, value: int) -> int:
        while value in self._replaced:
            value = self._replaced[value]
        return value
