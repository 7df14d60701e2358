"""What a replay knows besides the module. The module's journal undoes this too."""

from spirv_ir import Module
from spirv_ir.limits import MAX_ID_BOUND
from spirv_transformations.facts import Facts
from spirv_transformations.preconditions import require


class Context:
    def __init__(self, module: Module) -> None:
        self.facts = Facts(module)
        self.first_overflow_id = module.bound
        self.overflow_ids_drawn = 0
        self._journal = module.journal

    def overflow_id(self) -> int:
        """A fresh id for something that the step's message has no id for. Only for `apply`."""
        fresh_id = self.first_overflow_id + self.overflow_ids_drawn
        require(fresh_id < MAX_ID_BOUND, "there are no ids left")
        self._journal.assign(self, "overflow_ids_drawn", self.overflow_ids_drawn + 1)
        return fresh_id
