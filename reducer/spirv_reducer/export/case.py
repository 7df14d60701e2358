"""Writing a case, or a result, as an Amber test."""

from pathlib import Path

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import Definedness
from spirv_protos import pb
from spirv_reducer.case.loading import Case
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.outcome import Verdict
from spirv_reducer.export.amber import amber_test
from spirv_reducer.export.amber_expectations import Known
from spirv_reducer.module.render_red import force_render_red
from spirv_reducer.options import Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.references.interpreter import execution_of
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.results.privacy import Redactor, without_folders
from spirv_reducer.results.saving import saved_inputs_beside, summary_in
from spirv_reducer.results.summary import WrongValue
from spirv_reducer.running import feed_for
from spirv_reducer.targets.target import LONGEST_HANG


def export_amber(
    case: Case, variant: bytes, output: Path, options: Options, renders_red: bool
) -> str | None:
    """Returns a remark on whether the crash remains, if the shader was made to draw red."""
    feed = feed_for(case, options.inputs or saved_inputs_beside(case.files[0]))
    facts = case.facts if case.steps is not None or feed.uniforms else pb.FactSequence()
    require_not_input(output, [*case.files, *filter(None, [feed.path])])
    original, module = None if case.steps is None else case.module, variant
    if renders_red:
        original, module = None, force_render_red(variant, uniforms_in(facts))
    summary = summary_in(case.files[0].parent)
    about = describe_failure(summary.failure) if summary else ""
    wrong = summary.wrong_value if summary else None
    if original or renders_red:
        compared = (original, module) if original else ()
        runs = [_expected(each, feed, wrong, options.budget)[0] for each in compared]
        expected = _shared(*runs) if runs else []
        test = amber_test(
            original, module, facts, feed.path, about, expected=expected, renders_red=renders_red
        )
    else:
        test = _stating_values(module, facts, feed, about, wrong, options.budget)
    write_atomically(output, test.encode())
    if not renders_red:
        return None
    return _whether_crash_remains(attrs.evolve(options, inputs=feed.path), facts, variant, module)


def variant_amber(
    module: bytes,
    inputs: Inputs,
    description: str,
    wrong_value: WrongValue | None = None,
    budget: int | None = None,
) -> bytes:
    """A test that states the interpreter's values. Raises `UsageError` if Amber cannot run it.

    The inputs may be those of a larger module: what they have for places it lacks is left out.
    """
    feed = fitted(Feed({}, inputs), module, on_lost=lambda _: None)
    test = _stating_values(module, pb.FactSequence(), feed, description, wrong_value, budget)
    return test.encode()


def describe_failure(failure: str) -> str:
    """A test's description, without what is private to this machine."""
    return f"The failure: {without_folders(Redactor(failure)(failure))}"


def _stating_values(
    module: bytes,
    facts: pb.FactSequence,
    feed: Feed,
    description: str,
    wrong: WrongValue | None,
    budget: int | None,
) -> str:
    expected, remarks = _expected(module, feed, wrong, budget)
    description = "\n\n".join(filter(None, [description, *remarks]))
    return amber_test(None, module, facts, feed.path or feed.inputs, description, expected=expected)


def _whether_crash_remains(
    options: Options, facts: pb.FactSequence, before: bytes, after: bytes
) -> str:
    if not options.has_check:
        return "The crash may have gone. To find out, add --run, --interesting or --vulkan."
    check = build_check(options, facts)
    check.prepare(before, None, None)
    for module, run in ((before, check.run_start), (after, check.run)):
        with lone_trial(module, LONGEST_HANG) as trial:
            outcome = run(trial)
        if outcome.verdict is Verdict.CANNOT_TELL:
            return f"The check cannot tell whether the crash remains ({outcome.summary})."
        if not outcome.interesting or (check.failure and check.failure.is_wrong_result):
            if module is before:
                return f"The check finds no crash even before the change ({outcome.summary})."
            return f"The crash has gone ({outcome.summary}), so this test does not show the bug."
    return f"The crash remains: {check.describe()}"


def _shared(original: list[Known], variant: list[Known]) -> list[Known]:
    """The original's outputs, with how far from them a correct run of the variant may be."""
    others = {(each.output.name, each.output.shape): each.errors for each in variant}
    shared = []
    for each in original:
        if other := others.get((each.output.name, each.output.shape)):
            pairs = zip(each.errors, other, strict=True)
            errors = [None if a is None or b is None else a + b for a, b in pairs]
            shared.append(each._replace(errors=errors))
    return shared


def _expected(
    module: bytes, feed: Feed, wrong: WrongValue | None, budget: int | None
) -> tuple[list[Known], list[str]]:
    """The module's outputs if they are the same on every device, or else a remark on why not."""
    try:
        execution = execution_of(plan_for(module, feed), budget=budget)
    except UnsupportedError:
        return [], []  # The export then refuses the module, and says why.
    if execution.status is not Definedness.DEFINED or execution.uses_subgroups:
        reason = execution.reason or "they depend on the size of a subgroup"
        return [], [f"The test states no values: {reason}."]
    return [
        Known(
            each.output,
            [
                float(e) if sure else None
                for e, sure in zip(each.errors, each.compared, strict=True)
            ],
            wrong.index if wrong and wrong.output == each.name else None,
        )
        for each in execution.outputs
    ], []
