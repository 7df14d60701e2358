"""What a hunt learns from a program that it has tried."""

from spirv_reducer.checks.failure import Failure, NoFailure
from spirv_reducer.checks.slow_compile import SLOW_COMPILE
from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.hunting.batches import Tried
from spirv_reducer.hunting.hunted_target import HuntedTarget
from spirv_reducer.hunting.programs import Recipe
from spirv_reducer.targets.target import Cause
from spirv_reducer.targets.tool import is_about_output


def learn_from(tried: Tried, recipe: Recipe, target: HuntedTarget) -> Finding | None:
    """Note what the target accepts and how long it takes. Returns the program's failure, if any."""
    found, learner = tried.found, target.learner
    for name in tried.missing_capabilities:
        learner.add_lack(name, "the device has no feature for this capability")
    if tried.decline:
        source = recipe.shader.name if recipe.shader else recipe.seed
        learner.note_declined(tried.names, tried.decline, source)
    elif _was_accepted(tried):
        learner.note_accepted(tried.names)
    if isinstance(found, Failure):
        finding = _finding(tried, recipe, found.signature)
        finding.site = found.site
        return finding
    if not _was_accepted(tried):
        return None
    slow = None
    if tried.cpu_seconds > target.times.seconds_of_a_finding(tried.instructions):
        slow = _finding(tried, recipe, SLOW_COMPILE)
        slow.slow_limit = target.times.limit_for(tried.instructions)
    target.times.note(tried.instructions, tried.cpu_seconds)
    return slow


def _was_accepted(tried: Tried) -> bool:
    """Whether the target took the program, rightly or wrongly."""
    if isinstance(found := tried.found, Failure):
        return is_about_output(found.signature)
    return isinstance(found, NoFailure) or found.cause is Cause.NOT_COMPARED


def _finding(tried: Tried, recipe: Recipe, signature: str) -> Finding:
    return Finding(
        tried.seed,
        signature,
        tried.operations,
        tried.instructions,
        target=tried.target,
        device=tried.device,
        without=list(recipe.without),
        digest=tried.digest,
    )
