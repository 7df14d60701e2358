"""`--vulkan` for a recording: who is to blame when a variant's output is not its original's."""

from collections.abc import Sequence

import attrs

from spirv_execution.interface.feed import Feed
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Outcome, Verdict
from spirv_reducer.checks.on_driver import OnDriverCheck
from spirv_reducer.process.runner import Trial

_BLAMELESS = "why the driver is not to blame"


class VariantOnDriverCheck(OnDriverCheck):
    """If the driver alone is wrong about the variant, the interpreter judges every candidate.

    Where it cannot tell that much, candidates are compared with the original, under a caveat.
    """

    compares_with_original = True

    def learn_original(self, trial: Trial) -> Outcome:
        return self._plain.learn_original(trial)

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        super().resume(learned, start, others)
        self.tool = "Not a driver bug" if _BLAMELESS in learned else None

    def describe(self) -> str:
        reason = self.learned.get(_BLAMELESS)
        return super().describe() + (f", which is not to blame: {reason}" if reason else "")

    def _learn_wrong_result(self, trial: Trial, start: Candidate, plain: Outcome) -> Outcome:
        if not plain.interesting:
            return plain
        from spirv_reducer.checks.differences import difference_from
        from spirv_reducer.checks.reference import Reference

        assert self._original is not None
        variant, feed = self.reference.start, Feed({}, self.reference.inputs)
        original = Reference(self._original, feed, self.reference.subgroup_size).start
        for role, execution in (("the original", original), ("the variant", variant)):
            if execution.status == "undefined":
                raise self._undefined(role, execution.reason)
        if reason := original.reason or variant.reason:
            return self._keep_differing(
                plain,
                "Definedness was not verified, because the interpreter cannot run the module: "
                f"{reason}. If the original is undefined, the driver is not to blame.",
            )
        self._learn_definedness()
        finding = self._finding(trial, start)
        if self.replaced_inputs:  # The first difference was seen on inputs that do not suit it.
            return self._keep(start, finding)
        if not finding.error and (changed := difference_from(original, variant)):
            reason = "the steps change what the module computes, so a fact may be false"
            return self._keep_blameless(plain, reason, f"By the interpreter, {changed.text}.")
        before = self._finding(trial, Candidate(self._original))
        if before.difference and before.error >= finding.error:
            return self._keep_differing(
                plain,
                "By the interpreter, the driver is wrong about original.spv itself "
                f"({before.difference.text}). Reduce that module with --vulkan.",
            )
        if finding.signature or finding.finished.status:
            return self._keep(start, finding)
        reason = "both outputs are within the interpreter's bounds"
        if self._tolerance is not None:
            return self._keep_blameless(plain, reason, "They only differ by over --tolerance.")
        summary = (
            f"the variant's output is not the original's, but {reason}, so nobody is to blame; "
            "to reduce the difference anyway, give a --tolerance"
        )
        return attrs.evolve(plain, verdict=Verdict.NOT_INTERESTING, summary=summary)

    def _keep_differing(self, outcome: Outcome, caveat: str) -> Outcome:
        self.learned = dict(self._plain.learned)
        self._add_caveat(caveat)
        return outcome

    def _keep_blameless(self, outcome: Outcome, reason: str, detail: str) -> Outcome:
        self._keep_differing(outcome, f"The driver is not to blame: {reason}. {detail}")
        self.learned[_BLAMELESS] = reason
        return outcome
