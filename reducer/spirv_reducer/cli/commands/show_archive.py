"""`shrink show` on an archive: list its pipelines, or print one."""

from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.archive import Archive
from spirv_execution.pipelines.libraries import is_library, pipelines_of
from spirv_execution.pipelines.objects import SUFFIXES
from spirv_execution.pipelines.payloads import Reader
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_ir import FormatError, from_binary, to_text
from spirv_reducer.case import archives
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.report.escaping import visible
from spirv_reducer.report.pipeline import state_text
from spirv_reducer.wording import counted


def show_archive(path: Path, wanted: int | None) -> int:
    with archives.open_archive(path) as archive:
        keys = archives.keys_in(archive, path, wanted)
        if wanted is None:
            for key in keys:
                print(visible(f"{archives.name_of(key)}: {_contents(archive, key)}"))
            print(counted(len(keys), "pipeline"))
        else:
            try:
                _print_pipeline(archives.read_pipeline(archive, keys[0]))
            except (UnsupportedError, FormatError) as error:
                raise UsageError(f"{path}: {archives.name_of(keys[0])}: {error}") from error
    if damage := archives.damage_of(archive):
        raise UsageError(f"{path}: {damage}")
    return Status.DONE


def _contents(archive: Archive, key: archives.Key) -> str:
    try:
        pipeline = Pipeline(Reader(archive, with_code=False).object(*key))
        stages = " ".join(SUFFIXES[each.name] for each in pipeline.stages)
    except (UnsupportedError, FormatError) as error:
        return f"unreadable: {error}"
    libraries = len(pipelines_of(pipeline.root)) - 1
    notes = ["a library"] * is_library(pipeline.root.state)
    notes += [f"linked from {libraries:,} {'library' if libraries == 1 else 'libraries'}"] * bool(
        libraries
    )
    return ", ".join([stages or "no stage", *notes])


def _print_pipeline(pipeline: Pipeline) -> None:
    parts = [state_text(pipeline) + "\n"]
    parts += (f"; {name}\n{to_text(from_binary(each))}" for name, each in pipeline.modules.items())
    print(*parts, sep="\n", end="")
