"""Reading the user's shaders, as originals and as donors."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from spirv_fuzzer.fuzzing import fuzz
from spirv_ir import FormatError
from spirv_reducer.case.loading import (
    Case,
    facts_beside,
    is_module_file,
    load_exactly,
)
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.triage_json import TRIAGE_JSON
from spirv_reducer.hunting.programs import Shader
from spirv_reducer.process.stopping import Stop
from spirv_reducer.targets.validator import Validator

MAX_BYTES = 256 * 2**20
"""Of all the shaders together, since they stay in memory."""


def load_shaders(
    paths: Sequence[Path],
    validator: Validator | None,
    target_env: str | None,
    say: Callable[[str], None],
) -> list[Shader]:
    """Files, and the modules under folders. One in a folder that is unfit is left out."""
    shaders, total = list[Shader](), 0
    for path in paths:
        count = len(shaders)
        for file in _modules_under(path) if path.is_dir() else [path]:
            Stop().raise_if_stopped()
            try:
                shaders.append(Shader(str(file), load_original(file, None, validator, target_env)))
            except UsageError as error:
                if file == path:
                    raise
                say(f"Leaving out a shader: {' '.join(str(error).splitlines()[:2])}")
                continue
            if (total := total + len(shaders[-1].case.module)) > MAX_BYTES:
                raise UsageError(f"{path}: the shaders are past the limit of {MAX_BYTES >> 20} MiB")
        if len(shaders) == count:
            raise UsageError(f"{path}: there is no valid .spv or .spvasm file under it")
    return shaders


def load_original(
    path: Path, facts: Path | None, validator: Validator | None, target_env: str | None
) -> Case:
    """A valid module that the fuzzer can take, with the facts beside it unless others are given."""
    case = load_exactly(path, None, facts or facts_beside(path), target_env)
    if validator and (complaint := validator(case.module)):
        raise validator.rejection(str(path), complaint)
    try:
        fuzz(case.module, 0, steps=0, facts=case.facts)
    except FormatError as error:
        raise UsageError(f"{path}: {error}") from error
    return case


def _modules_under(folder: Path) -> Iterator[Path]:
    """In the same order anywhere. What a hunt has written is left out, or seeds would not last."""
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if not (path.is_file() and is_module_file(path)):
            continue
        is_hidden = any(part.startswith(".") for part in inner.parts)
        is_ours = any((folder / each / TRIAGE_JSON).exists() for each in inner.parents[:-1])
        is_copy = path.suffix == ".spvasm" and path.with_suffix(".spv").exists()
        if not (is_hidden or is_ours or is_copy):
            yield path
