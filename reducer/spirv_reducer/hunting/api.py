"""The Python API for finding bugs. Import its names from `spirv_reducer`."""

import hashlib
import shlex
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

import attrs

from spirv_fuzzer.fuzzing import DEFAULT_STEPS
from spirv_fuzzer.generation import generate
from spirv_ir import FormatError
from spirv_reducer.case.loading import Case, load_bytes
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.reducing import RESULTS
from spirv_reducer.hunting.programs import Program
from spirv_reducer.hunting.request import HuntObserver, HuntRequest
from spirv_reducer.hunting.run import run_hunt
from spirv_reducer.options import Options
from spirv_reducer.targets.validator import Validator
from spirv_reducer.workers.choosing import open_pool

__all__ = ["Bug", "Hunt", "fuzz", "generate", "hunt"]

_Path = str | PathLike[str]


@attrs.frozen(kw_only=True)
class Bug:
    """A group of failures that are probably one fault."""

    id: str
    title: str
    folder: Path
    """The result to file, which `load` can read."""
    times_seen: int
    new: bool


@attrs.frozen(kw_only=True)
class Hunt:
    """What `hunt` found."""

    programs: int
    """How many this call tried."""
    bugs: tuple[Bug, ...]
    """All in the output folder, whichever run found them."""
    lacks: dict[str, tuple[str, ...]] = attrs.Factory(dict)
    """The names that each target in the output folder has been seen to lack."""


def fuzz(
    original: Case | bytes,
    seed: int,
    *,
    steps: int = DEFAULT_STEPS,
    donors: Sequence[bytes] = (),
    validate: bool = True,
) -> Case:
    """A recording of random steps that keep the meaning of a module, or of a case's variant."""
    case = load_bytes(original) if isinstance(original, bytes) else original
    if case.steps is not None:
        case = Case(replay_range(case).binary, facts=case.facts)
    modules = {f"donor {n}": load_bytes(each).module for n, each in enumerate(donors, 1)}
    if validate and (validator := Validator.find()):
        for name, module in {"the original": case.module, **modules}.items():
            if complaint := validator(module):
                raise validator.rejection(name, complaint)
    try:
        program = Program.fuzzed(case, seed, steps, list(modules.values()))
    except FormatError as error:
        raise UsageError(f"the original: {error}") from error
    digest = hashlib.sha256(b"".join(program.recording_files().values())).hexdigest()
    return Case(case.module, program.steps, case.facts, digest=digest)


def hunt(
    shaders: Sequence[_Path] = (),
    *,
    output: _Path,
    run: str | None = None,
    through: str | None = None,
    tool_options: str | None = None,
    vulkan: bool = False,
    device: str | Sequence[str] | None = None,
    runner: str | None = None,
    subgroup_size: int | None = None,
    compile_only: bool = False,
    without: Sequence[str] = (),
    max_time: float | None = None,
    max_programs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    validate: bool = True,
    budget: int | None = None,
) -> Hunt:
    """`shrink hunt`, with no progress shown. Without a limit it runs until Ctrl-C."""
    if any(limit is not None and not limit > 0 for limit in (max_time, max_programs, jobs)):
        raise ValueError("max_time, max_programs and jobs must be more than 0")
    if (run is not None and (through is not None or vulkan)) or (device and not vulkan):
        raise ValueError("run goes with neither through nor vulkan, and device goes with vulkan")
    if runner is not None and (run is not None or vulkan):
        raise ValueError("runner goes with neither run nor vulkan")
    paths = [shaders] if isinstance(shaders, str | PathLike) else shaders
    devices = (device,) if device and isinstance(device, str) else tuple(device or ())
    names = (without,) if isinstance(without, str) else tuple(without)
    options = Options(
        run=run,
        through=through,
        vulkan=vulkan,
        devices=devices,
        runner=runner,
        tool_options=tool_options,
        subgroup_size=subgroup_size,
        compile_only=compile_only,
        max_time=max_time,
        jobs=jobs,
        validate=validate,
        budget=budget,
    )
    attrs.evolve(options, budget=None).require_consistent()
    own = ["--seed", str(seed), *["--max-programs", str(max_programs)] * bool(max_programs)]
    own += ["--without", ",".join(names)] * bool(names)
    words = [*(fspath(path) for path in paths), *options.to_argv(), *own, "-o", fspath(output)]
    request = HuntRequest(
        shaders=tuple(map(Path, paths)),
        output=Path(output),
        options=options,
        seed=seed,
        max_programs=max_programs,
        without=names,
        command=shlex.join(["shrink", "hunt", *words]),
    )
    with open_pool(options) as pool:
        hunted = run_hunt(request, pool, HuntObserver())
    bugs = (
        Bug(
            id=group.id,
            title=group.title,
            folder=request.output / RESULTS / group.recommended,
            times_seen=group.times_seen,
            new=group.new,
        )
        for group in hunted.document.groups
    )
    lacks: dict[str, tuple[str, ...]] = {}
    for each in hunted.document.hunt.lacks if hunted.document.hunt else ():
        lacks[each.target] = (*lacks.get(each.target, ()), each.name)
    return Hunt(programs=hunted.progress.programs, bugs=tuple(bugs), lacks=lacks)
