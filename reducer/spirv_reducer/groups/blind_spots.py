"""Why a check that finds no failure in a case may yet not show that its bug is fixed."""

from collections.abc import Collection

from spirv_reducer.options import Options
from spirv_reducer.results.summary import Summary
from spirv_reducer.signatures.signature import WRONG_OUTPUTS
from spirv_reducer.targets.programs import missing_programs, programs_of
from spirv_reducer.targets.tool import INVALID_OUTPUT, is_about_output


def blind_spot(
    summary: Summary, signature: str | None, now: Options, tools: Collection[str | None]
) -> str | None:
    """`summary` tells how the failure was found. `tools` are those of all the folder's cases."""
    then = Options.from_given(summary.options or {})
    if (signature or "").startswith(INVALID_OUTPUT) and then.validate and not now.validate:
        return "an invalid output cannot be seen without spirv-val"
    if missing := missing_programs(now.command or "", summary.programs):
        return f"its check needs {missing[0]}, which is missing"
    if now.interesting is not None or not then.has_check:
        return None  # The user's script answers for itself.
    if flag := _lacking_flag(signature, then, now):
        return f"this check cannot see that failure; it was found with {flag}"
    # A name that the folder does not know may be that of a mended tool.
    tool = programs_of(now.command or "").under_test
    if tool and tool in tools and summary.tool and tool not in summary.tool.split(" + "):
        return f"it is a failure of {summary.tool}, which this check does not run"
    return None


def _lacking_flag(signature: str | None, then: Options, now: Options) -> str | None:
    compares = now.differs or now.exact or now.runs_modules
    if then.vulkan and not now.vulkan:
        return "--vulkan"
    if then.runner is not None and now.runner is None:
        return "--runner"
    if then.slow_after is not None and now.slow_after is None:
        return f"--slow-after {then.slow_after}"
    if then.through is not None and is_about_output(signature or "") and now.through is None:
        return "--through"
    if then.interesting is not None and signature is None:
        return "--interesting"
    if signature in WRONG_OUTPUTS and not compares:
        return "--differs"
    if now.match != then.match:
        return f"--match '{then.match}'" if then.match is not None else "no --match"
    if (now.differs or now.exact) and signature not in WRONG_OUTPUTS:
        return "no --differs"
    return None if now.command or not then.command else "a command"
