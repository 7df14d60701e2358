"""Saving a reduction in its result folder, which is itself a case."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import FormatError, from_binary
from spirv_reducer.case.formats import modules_in
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.errors import UsageError
from spirv_reducer.results import (
    INPUTS,
    MINIMAL_MODULE,
    NAMES,
    REJECTED,
    SUMMARY,
    VERDICT_LOG,
    is_listed,
    is_result_name,
    stage_file,
    variant_name,
)
from spirv_reducer.results.files import ResultFolder, same_file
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
    foreign = [path for path in present if path.name not in REJECTED]
    if foreign and not (folder / VERDICT_LOG).exists() and not summary_in(folder):
        raise UsageError(f"{foreign[0]} is not from an earlier result; choose another -o")


def summary_in(folder: Path) -> Summary | None:
    try:
        return Summary.from_json((folder / SUMMARY).read_bytes())
    except (OSError, FormatError):
        return None


def users_files(folder: Path, inputs: Sequence[Path]) -> set[str]:
    """The files with our names that a save must leave alone."""
    summary = summary_in(folder)
    return {
        name
        for name in filter(is_listed, names_in(folder))
        if name not in (summary.files if summary else ())
        or any(same_file(folder / name, read) for read in inputs)
    }


def names_in(folder: Path) -> set[str]:
    """Those of its files that a result could have."""
    with suppress(OSError):
        return {each.name for each in folder.iterdir() if is_result_name(each.name)}
    return set()


class ResultWriter:
    """Saves the state of one reduction, as a whole, in an open folder."""

    def __init__(self, folder: ResultFolder, case: Case, inputs: Path | None) -> None:
        self.path = folder.path
        self.earlier_summary = summary_in(folder.path)
        self._users_files = users_files(folder.path, [*case.files, *filter(None, [inputs])])
        self.earlier_other_failures = _other_failures_in(folder.path, self.earlier_summary)
        """The first save removes them, and a run that has nothing left to do meets none."""
        self._folder = folder
        self._case = case
        self._saved: Variant | None = None
        self._encoded: tuple[Variant | None, dict[str, bytes]] = None, {}
        self._saved_names: set[str] = set()

    def save(
        self,
        variant: Variant,
        minimal_module: Variant | None,
        summary: Summary,
        inputs: bytes,
        reports: Mapping[str, bytes] | None = None,
    ) -> None:
        """Whatever else an earlier save or run left goes, and its report with it."""
        files = {} if variant is self._saved else self._case_files(variant)
        self._saved_names |= set(files)
        files |= {stage_file(name): code for name, code in variant.modules.items() if name}
        if minimal_module:
            files[MINIMAL_MODULE] = minimal_module.binary
        if variant.inputs and INPUTS in self._users_files:
            raise UsageError(f"{self.path / INPUTS} would be overwritten; choose another -o")
        files |= ({INPUTS: inputs} if inputs else {}) | dict(reports or {})
        files = {name: data for name, data in files.items() if name not in self._users_files}
        summary.files = list(filter(is_listed, files))
        files[SUMMARY] = summary.to_json().encode()
        kept = {*files, *self._saved_names, *self._users_files}
        self._folder.save(files, remove=names_in(self.path) - {VERDICT_LOG, *kept})
        self._saved = variant

    def discard(self) -> None:
        """Removes what was saved, once it has turned out to show no bug."""
        self._folder.save({}, remove=names_in(self.path) - {VERDICT_LOG, *self._users_files})

    def encode_steps(self, variant: Variant) -> dict[str, bytes]:
        """The slow part of a save. Called beforehand, it can be interrupted at no harm."""
        if variant is not self._encoded[0] and variant.steps is not None:
            json, binary = to_json_recording(variant.steps), to_binary_recording(variant.steps)
            self._encoded = variant, {"seq.json": json.encode(), "seq.pb": binary}
        return self._encoded[1]

    def earlier(self, name: str) -> Variant | None:
        """What an earlier run left as the variant or `MINIMAL_MODULE`, if it can still be read."""
        try:
            binary = (self.path / name).read_bytes()
            for module in modules_in(binary).values():
                from_binary(module)
            if name == MINIMAL_MODULE or self._case.steps is None:
                return Variant(binary)
            return Variant(binary, tuple(parse_recording((self.path / "seq.pb").read_bytes())))
        except (OSError, FormatError, UnsupportedError, IndexError):
            return None

    def earlier_inputs(self) -> bytes:
        with suppress(OSError):
            return (self.path / INPUTS).read_bytes()
        return b""

    def _case_files(self, variant: Variant) -> dict[str, bytes]:
        """In the order of their appearing, so that a recording never lacks its original."""
        files, facts = {}, self._case.facts
        if self._saved is None and variant.steps is not None:
            files["original.spv"] = self._case.module
            files["original.facts"] = to_json_facts(facts).encode()
        elif self._saved is None and facts.fact:
            files["variant.facts"] = to_json_facts(facts).encode()
        if variant.steps is not None:
            files |= self.encode_steps(variant)
        return files | {variant_name(variant.binary): variant.binary}


def _other_failures_in(folder: Path, summary: Summary | None) -> dict[str, Variant]:
    found = {}
    for each in summary.other_failures if summary else ():
        with suppress(OSError):
            inputs = (path := folder / each.file).with_suffix(".inputs.json")
            if is_listed(each.file):
                own = inputs.read_bytes() if inputs.exists() else b""
                found[each.signature] = Variant(path.read_bytes(), inputs=own)
    return found


@contextmanager
def open_results(path: Path, case: Case, inputs: Path | None) -> Iterator[ResultWriter]:
    """Create and lock a result folder. If nothing is saved in it, it is removed again."""
    require_free(path, case.files)
    try:
        with ResultFolder(path) as folder:
            yield ResultWriter(folder, case, inputs)
    finally:
        with suppress(OSError):
            path.rmdir()


def saved_inputs_beside(path: Path) -> Path | None:
    """The input file that a reduction left in the folder of `path`, if there is one."""
    inputs = path.with_name(INPUTS)
    return inputs if inputs.is_file() and path.with_name(SUMMARY).is_file() else None


def is_saved(inputs: Path | None) -> bool:
    """Whether an input file is a result's."""
    return inputs is not None and inputs == saved_inputs_beside(inputs)
