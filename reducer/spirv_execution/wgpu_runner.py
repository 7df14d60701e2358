"""`shrink-wgpu-runner`: runs a job on wgpu, whose compiler naga translates the module.

It imports nothing of this project, so it can be copied to another machine, or taken as a model.
"""

import json
import re
import sys
import traceback
from argparse import ArgumentParser
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

JOB_VERSION = ANSWER_VERSION = 1

_Object = dict[str, Any]
_STATUSES = {"defined": 0, "failed": 1, "unsupported": 2, "unusable": 125}
_FEATURES = {
    *("immediates", "subgroup", "subgroup-barrier", "shader-f16", "shader-f64", "shader-i16"),
    *("shader-int64", "shader-int64-atomic-all-ops", "shader-float32-atomic"),
    *("memory-decoration-coherent", "memory-decoration-volatile"),
}
"""Those that let naga take more of SPIR-V. Each is on if the adapter has it."""
_MISFIT = r"group: (\d+), binding: (\d+) \} is not available in the pipeline layout"
_BLOCK_ALIGNMENT = 32
"""naga rounds a block's size up to its alignment, which is at most that of four doubles."""


class _NoOutputsError(Exception):
    def __init__(self, status: str, reason: str, phase: str | None = None) -> None:
        super().__init__(reason)
        self.answer = {"status": status, "reason": reason, "phase": phase}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(
        "shrink-wgpu-runner",
        description="Run a compute shader on wgpu, for shrink --runner 'shrink-wgpu-runner {job}'. "
        "$WGPU_BACKEND_TYPE chooses among Vulkan, Metal, D3D12 and OpenGL.",
    )
    parser.add_argument("job", metavar="JOB", help="the job's file, or - for standard input")
    answer: _Object = {"version": ANSWER_VERSION, "status": "defined"}
    try:
        job = _read_job(parser.parse_args(arguments).job)
        device, answer["device"] = _open_device()
        answer["buffers"] = _run(device, job)
    except _NoOutputsError as error:
        answer |= error.answer
    except Exception as error:  # The runner's own fault must not pass for wgpu's.
        traceback.print_exc()
        answer |= {"status": "unusable", "reason": f"the runner failed with {error!r}"}
    print(json.dumps(answer))
    return _STATUSES[answer["status"]]


def _read_job(name: str) -> _Object:
    try:
        job = json.loads(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise _NoOutputsError("unsupported", f"cannot read {name}: {error.strerror}") from error
    except ValueError:
        job = None
    if not isinstance(job, dict) or job.get("version") != JOB_VERSION or "module" not in job:
        raise _NoOutputsError("unsupported", f"{name} is not a job of version {JOB_VERSION}")
    return job


def _open_device() -> tuple[Any, str]:
    try:
        import wgpu
        from wgpu.backends import wgpu_native
    except ImportError as error:
        reason = "wgpu is missing: install spirv-shrink[wgpu]"
        raise _NoOutputsError("unsupported", reason) from error
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        features = sorted(_FEATURES & adapter.features)
        device = adapter.request_device_sync(
            required_features=features, required_limits=adapter.limits
        )
    except (RuntimeError, wgpu.GPUError) as error:
        raise _NoOutputsError("unusable", f"wgpu has no device: {_cause_of(error)}") from error
    where = "{backend_type}, {device}, {description}".format_map(adapter.info)
    return device, f"wgpu-native {wgpu_native.__version__} on {where}"


def _run(device: Any, job: _Object) -> list[_Object]:
    with _errors_as("failed", "compiling"):
        module = device.create_shader_module(code=b64decode(job["module"]))
    _require_supported(job)
    pushed = _padded(b64decode(job["push_constants"]), _BLOCK_ALIGNMENT)
    count = max((each["set"] + 1 for each in job["bindings"]), default=0)
    sets = [[each for each in job["bindings"] if each["set"] == n] for n in range(count)]
    constants = {str(each["id"]): float(each["value"]) for each in job["specialization"]}
    stage = {"module": module, "entry_point": job["entry_point"], "constants": constants}
    pipeline, layouts = _pipeline(device, stage, sets, len(pushed))
    if job["compile_only"]:
        return []
    with _errors_as("unsupported"):
        encoder = device.create_command_encoder()
        work = encoder.begin_compute_pass()
        work.set_pipeline(pipeline)
        buffers = []
        for number, bindings in enumerate(sets):
            own = [(each, _buffer(device, each)) for each in bindings]
            entries = [{"binding": each["binding"], "resource": buffer} for each, buffer in own]
            group = device.create_bind_group(layout=layouts[number], entries=entries)
            work.set_bind_group(number, group)
            buffers += own
        if pushed:
            work.set_immediates(0, pushed, 0, len(pushed))
        work.dispatch_workgroups(*job["workgroups"])
        work.end()
        commands = encoder.finish()
    with _errors_as("failed", "running"):
        device.queue.submit([commands])
        return [_output(device, each, buffer) for each, buffer in buffers if each["is_output"]]


def _pipeline(
    device: Any, stage: _Object, sets: list[list[_Object]], pushed_bytes: int
) -> tuple[Any, list[Any]]:
    """The pipeline, and the layout of each set.

    A layout must call read-only just those buffers that naga does, and naga overlooks some
    decorations. So a binding that wgpu objects to is tried the other way, once.
    """
    untried = {(each["set"], each["binding"]): each for bindings in sets for each in bindings}
    while True:
        with _errors_as("unsupported"):  # Only the device's limits can refuse a layout.
            layouts = [
                device.create_bind_group_layout(entries=list(map(_layout_entry, bindings)))
                for bindings in sets
            ]
            layout = device.create_pipeline_layout(
                bind_group_layouts=layouts, immediate_size=pushed_bytes
            )
        try:
            with _errors_as("failed", "compiling"):
                return device.create_compute_pipeline(layout=layout, compute=stage), layouts
        except _NoOutputsError as error:
            if not (misfit := re.search(_MISFIT, str(error))):
                raise
            if not (binding := untried.pop((int(misfit[1]), int(misfit[2])), None)):
                raise _NoOutputsError("unsupported", str(error)) from error
            binding["is_read_only"] = not binding.get("is_read_only")


def _require_supported(job: _Object) -> None:
    lacking = [f"{job['stage'].lower()} shaders"] * (job["stage"] != "COMPUTE")
    lacking += ["robust access"] * job["robust"]
    for each in job["bindings"]:
        if each["kind"] not in ("STORAGE_BUFFER", "UNIFORM_BUFFER"):
            lacking.append(f"descriptors of kind {each['kind']}")
        elif len(each["contents"]) > 1:
            lacking.append("arrays of descriptors")
        elif each.get("has_runtime_array") and len(b64decode(each["contents"][0])) % 4:
            lacking.append("runtime arrays that end inside a word")
    if any(len(b64decode(each["base64"])) > 4 for each in job["specialization"]):
        lacking.append("values for 64-bit specialisation constants")  # wgpu takes doubles.
    if lacking:
        raise _NoOutputsError("unsupported", f"the runner lacks {lacking[0]}")


def _layout_entry(binding: _Object) -> _Object:
    storage = "read-only-storage" if binding.get("is_read_only") else "storage"
    kind = "uniform" if binding["kind"] == "UNIFORM_BUFFER" else storage
    return {"binding": binding["binding"], "visibility": "COMPUTE", "buffer": {"type": kind}}


def _buffer(device: Any, binding: _Object) -> Any:
    data = b64decode(binding["contents"][0])
    if not binding.get("has_runtime_array"):  # Padding would lengthen the array.
        data = _padded(data, _BLOCK_ALIGNMENT)
    usage = binding["kind"].removesuffix("_BUFFER")
    return device.create_buffer_with_data(data=data, usage=f"{usage}|COPY_SRC")


def _output(device: Any, binding: _Object, buffer: Any) -> _Object:
    data = bytes(device.queue.read_buffer(buffer))[: len(b64decode(binding["contents"][0]))]
    place = {"set": binding["set"], "binding": binding["binding"]}
    return place | {"base64": b64encode(data).decode()}


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


@contextmanager
def _errors_as(status: str, phase: str | None = None) -> Iterator[None]:
    import wgpu

    try:
        yield
    except wgpu.GPUOutOfMemoryError as error:
        raise _NoOutputsError("unusable", "wgpu ran out of memory") from error
    except wgpu.GPUError as error:
        raise _NoOutputsError(status, f"{_cause_of(error)}\n{error}", phase) from error


def _cause_of(error: Exception) -> str:
    """wgpu lists a chain of causes, of which the last is the most exact."""
    lines = [line.strip(" =") for line in str(error).splitlines()]
    return next((line for line in reversed(lines) if any(map(str.isalpha, line))), "no reason")


if __name__ == "__main__":
    sys.exit(main())
