"""Saving a reduction in its result folder, which is itself a case."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spirv_ir import FormatError, from_binary
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.errors import UsageError
from spirv_reducer.results import (
    MINIMAL_MODULE,
    NAMES,
    REJECTED_START,
    SUMMARY,
    VARIANT,
    VERDICT_LOG,
)
from spirv_reducer.results.files import ResultFolder
from spirv_reducer.results.summary import Summary
from spirv_transformations.recording import (
    parse_recording,
    to_binary_recording,
    to_json_facts,
    to_json_recording,
)


def require_free(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder where saving would overwrite an input, or anything but an earlier result."""
    present = [folder / name for name in NAMES if (folder / name).exists()]
    for path in present:
        if any(path.samefile(read) for read in inputs if read.exists()):
            raise UsageError(f"{path} is an input and would be overwritten; choose another -o")
    foreign = [path for path in present if path.name != REJECTED_START]
    if foreign and not (folder / VERDICT_LOG).exists() and not _has_summary(folder):
        raise UsageError(f"{foreign[0]} is not from an earlier result; choose another -o")


def _has_summary(folder: Path) -> bool:
    try:
        Summary.from_json((folder / SUMMARY).read_bytes())
    except (OSError, FormatError):
        return False
    return True


class ResultWriter:
    """Saves the state of one reduction, as a whole, in an open folder."""

    def __init__(self, folder: ResultFolder, case: Case) -> None:
        self.path = folder.path
        self._folder = folder
        self._case = case
        self._saved: Variant | None = None
        self._saved_names: set[str] = set()

    def save(
        self,
        variant: Variant,
        minimal_module: Variant | None,
        summary: Summary,
        reports: Mapping[str, bytes] | None = None,
    ) -> None:
        """Whatever else an earlier save or run left goes, and its report with it."""
        files = {} if variant is self._saved else self._case_files(variant)
        self._saved_names |= set(files)
        if minimal_module:
            files[MINIMAL_MODULE] = minimal_module.binary
        files |= {SUMMARY: summary.to_json().encode(), **(reports or {})}
        self._folder.save(files, remove=set(NAMES) - set(files) - self._saved_names)
        self._saved = variant

    def earlier(self, name: str) -> Variant | None:
        """What an earlier run left as `VARIANT` or `MINIMAL_MODULE`, if it can still be read."""
        try:
            binary = (self.path / name).read_bytes()
            from_binary(binary)
            if name == MINIMAL_MODULE or self._case.steps is None:
                return Variant(binary)
            return Variant(binary, tuple(parse_recording((self.path / "seq.pb").read_bytes())))
        except (OSError, FormatError):
            return None

    def _case_files(self, variant: Variant) -> dict[str, bytes]:
        """In the order of their appearing, so that a recording never lacks its original."""
        files, facts = {}, self._case.facts
        if self._saved is None and variant.steps is not None:
            files["original.spv"] = self._case.module
            files["original.facts"] = to_json_facts(facts).encode()
        elif self._saved is None and facts.fact:
            files["variant.facts"] = to_json_facts(facts).encode()
        if variant.steps is not None:
            files["seq.json"] = to_json_recording(variant.steps).encode()
            files["seq.pb"] = to_binary_recording(variant.steps)
        return files | {VARIANT: variant.binary}


@contextmanager
def open_results(path: Path, case: Case) -> Iterator[ResultWriter]:
    """Create and lock a result folder. If nothing is saved in it, it is removed again."""
    require_free(path, case.files)
    try:
        with ResultFolder(path) as folder:
            yield ResultWriter(folder, case)
    finally:
        with suppress(OSError):
            path.rmdir()
