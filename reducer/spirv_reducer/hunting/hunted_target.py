"""One tool, runner or device of a hunt, with what the hunt has learnt of it."""

import attrs

from spirv_reducer.hunting.compile_times import CompileTimes
from spirv_reducer.hunting.confirming import Control
from spirv_reducer.hunting.lacks import LackLearner


@attrs.frozen(eq=False)
class HuntedTarget:
    device: str | None
    """As the user named it."""
    control: Control
    learner: LackLearner
    times: CompileTimes = attrs.Factory(CompileTimes)

    @property
    def lacks(self) -> frozenset[str]:
        return frozenset(self.learner.support.lacks)
