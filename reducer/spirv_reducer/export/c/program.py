"""Putting a program together: what it runs, what it compares, and what it says of itself."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from spirv_execution.interface.locations import variable_outputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter import Expected
from spirv_execution.interpreter.lanes import Array
from spirv_execution.pipelines.pipeline import Pipeline
from spirv_execution.vulkan.builds import build_for
from spirv_execution.vulkan.capture import capturing
from spirv_execution.vulkan.jobs import job_for
from spirv_execution.vulkan.protocol import Build, Device, Job
from spirv_execution.vulkan.subgroups import probe_for
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.comparing import comparing, saved_name
from spirv_reducer.export.c.device import choosing_device
from spirv_reducer.export.c.expecting import expecting
from spirv_reducer.export.c.helpers import helpers_for
from spirv_reducer.export.c.readings import Reading, captured_readings, direct_readings
from spirv_reducer.export.c.runs import SETTING_UP, building, running
from spirv_reducer.export.c.source import Source
from spirv_reducer.version import version

_USAGE = """\
    cc reproduce.c -lvulkan -lm
    ./a.out [DEVICE]                       DEVICE is a number, or a part of a name
    gdb --args ./a.out --debug [DEVICE]    in one process, and with no time limit

The status is 1 while the bug is there, 0 once it is gone, and 2 if the test cannot tell."""
_CAPTURES = (
    "No attachment holds these outputs, so this module has a new entry function, which zeroes "
    "them, calls the old one, and stores them in a buffer."
)


class Setting(NamedTuple):
    device: Device
    is_robust: bool = True
    tolerance: float | None = None
    timeout: int = 60
    """The seconds after which one phase counts as a hang."""
    limits_memory: bool = False


class Program:
    """Add what it is to do, and then take its `text`. The methods raise `UnsupportedError`."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._source = setting, Source()
        self._requests: list[Job | Build] = []
        self._steps: list[str] = []
        self._ending = 'finish(PASSED, "the driver did not fail");'

    def build(self, pipeline: Pipeline) -> None:
        self._requests.append(build := build_for(pipeline, self._setting.device))
        self._add("build_pipeline", building(self._source, pipeline, build))

    def run(self, planned: Planned) -> None:
        """Give the driver the module, and compare nothing."""
        self._add("run_module" if planned.plan.runs else "compile_module", self._running(planned))

    def expect(
        self, planned: Planned, bounds: Sequence[Expected], wrong: Mapping[str, Array] | None = None
    ) -> None:
        """Run the module, and compare its outputs. With `wrong`, only those that have wrong values.

        That tells for each scalar of such an output whether it is wrong.
        """
        expected = {each.name: each for each in bounds if not wrong or each.name in wrong}
        self._probe(planned)
        for own, readings in self._forms(planned):
            comparisons = {
                reading.output.name: (reading.holder, lines)
                for reading in readings
                if (each := expected.get(reading.output.name))
                if (
                    lines := [*expecting(self._source, reading, each, (wrong or {}).get(each.name))]
                )
            }
            read = dict.fromkeys(holder for holder, _ in comparisons.values())
            lines = [line for _, own_lines in comparisons.values() for line in own_lines]
            if lines or (own is planned and not wrong):
                name = "run_module" if own is planned else "capture_outputs"
                self._add(
                    name, [*self._running(own, read), *lines], _CAPTURES * (own is not planned)
                )
            if lines:
                self._ending = "conclude();"

    def compare(self, original: Planned, variant: Planned, names: Iterable[str]) -> None:
        """Run both, and compare the outputs with these names."""
        wanted = set(names)
        self._probe(variant)
        for (first, before), (second, after) in zip(
            self._forms(original), self._forms(variant), strict=False
        ):
            earlier = {each.output.name: each for each in before if each.output.name in wanted}
            pairs = [(earlier[b.output.name], b) for b in after if b.output.name in earlier]
            if not pairs:
                continue
            saved = {a.holder: saved_name(a) for a, _ in pairs}
            for name in saved.values():
                self._source.declare(f"static const uint8_t *{name};")
            saving = [f"{n} = {syntax.identifier(holder)}.data;" for holder, n in saved.items()]
            about = _CAPTURES * (first is not original)
            self._add("run_original", [*self._running(first, saved), *saving], about)
            read = dict.fromkeys(b.holder for _, b in pairs)
            lines = [line for pair in pairs for line in comparing(*pair)]
            self._add("run_variant", [*self._running(second, read), *lines], about)
            self._ending = "conclude();"

    @property
    def compares(self) -> bool:
        return self._ending == "conclude();"

    def text(self, paragraphs: Iterable[str]) -> str:
        """With a comment at its top that begins with these paragraphs."""
        setting = self._setting
        first = [SETTING_UP, *["limit_memory();"] * setting.limits_memory]
        steps = [*first, *choosing_device(self._requests[0]), *self._steps, self._ending]
        code = "\n\n".join([*self._source.definitions, syntax.function("test", steps)])
        headers, helpers = helpers_for(code)
        said = [*paragraphs, f"shrink {version()} wrote this test for {setting.device}."]
        about = [line for each in said for line in (*syntax.prose(each), "")]
        parts = [
            syntax.comment([*about, *_USAGE.split("\n")]),
            "\n".join(f"#include <{each}>" for each in headers),
            f"#define DEVICE {syntax.string(setting.device.name)}\n"
            f"#ifndef TIMEOUT\n#define TIMEOUT {setting.timeout} /* seconds */\n#endif",
            '/* ---- Helpers. The case itself begins at "The case". ---- */',
            *helpers,
            "/* ---- The case ---- */",
            code,
        ]
        return "\n\n".join(parts) + "\n"

    def _add(self, name: str, statements: Iterable[str], about: str = "") -> None:
        self._steps.append(f"{self._source.function(name, statements, about)}();")

    def _running(
        self, planned: Planned, read: Iterable[str] = (), blames: bool = True
    ) -> list[str]:
        self._requests.append(job := self._job(planned))
        return list(running(self._source, planned, job, list(read), blames))

    def _job(self, planned: Planned) -> Job:
        return job_for(planned, self._setting.device, self._setting.is_robust)

    def _probe(self, planned: Planned) -> None:
        if probe := probe_for(planned, self._setting.device):
            report = probe.plan.resources[0]
            data, count = f"{syntax.identifier(report.name(0))}.data", len(report.contents[0]) // 16
            last = f"confirm_subgroups({data}, {count}, {self._setting.device.subgroup_size});"
            about = "This is not the test. It confirms the subgroups that the test assumes."
            self._add("probe", [*self._running(probe, [report.name(0)], blames=False), last], about)

    def _forms(self, planned: Planned) -> Iterator[tuple[Planned, list[Reading]]]:
        """The module itself, and then the one that captures its outputs if the device can."""
        tolerance = self._setting.tolerance
        yield planned, direct_readings(planned, tolerance)
        if variable_outputs(planned.interface):
            with suppress(UnsupportedError):
                self._job(capture := capturing(planned))
                yield capture, captured_readings(planned, capture, tolerance)
