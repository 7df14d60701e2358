"""spirv-reduce with the check that a user would write for a wrong result.

The check runs a module, and the tool's output for it, on lavapipe, and is satisfied if the buffers
differ. For a driver's fault it runs the module on two drivers. It knows nothing of undefined
behaviour. To save time, the drivers stay loaded in processes that the script talks to.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from benchmarks.costs import Cost, cost_of
from tests.support.tools import DRIVERS

NO_STEP_LIMIT = f"--step-limit={2**31 - 1}"
_PATIENCE = 20  # seconds
_RUNS_PER_PROCESS = 200  # since run_compute.py frees nothing


class Driver:
    """Runs modules one after another, in a child that is replaced when it dies or hangs."""

    def __init__(self, name: str) -> None:
        self._icd_file = DRIVERS[name]
        self._runs_left = 0
        self._child = None

    def run(self, code: bytes) -> bytes | None:
        """The buffer after a run, or None if the run did not end."""
        if not self._runs_left:
            self.close()
            self._pipe, theirs = multiprocessing.Pipe()
            self._child = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(theirs, self._icd_file), daemon=True
            )
            self._child.start()
            theirs.close()
            self._runs_left = _RUNS_PER_PROCESS
        self._runs_left -= 1
        with suppress(EOFError, OSError):
            self._pipe.send_bytes(code)
            if self._pipe.poll(_PATIENCE):
                return self._pipe.recv_bytes()
        self._runs_left = 0
        return None

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.join()


def _serve(pipe, icd_file: Path) -> None:
    os.environ |= {"VK_ICD_FILENAMES": str(icd_file), "MESA_SHADER_CACHE_DISABLE": "true"}
    from bugs import run_compute as compute

    vk = compute.vk
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 1, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    physical = vk.vkEnumeratePhysicalDevices(instance)[0]
    device, family = compute.open_device(physical)
    while code := pipe.recv_bytes():
        made = [compute.make_buffer(physical, device, *each[1:]) for each in compute.BINDINGS]
        compute.dispatch(device, family, code, [buffer for buffer, _ in made])
        pipe.send_bytes(made[0][1][:])


class PlainCheck:
    def __init__(self, case: Path, folder: Path) -> None:
        self.checks = 0
        self.smallest = (case / "shader.spv").read_bytes()
        self._tool, self._output = case / "tool.sh", folder / "output.spv"
        self._drivers = Driver("debian-lavapipe"), Driver("conda-lavapipe")

    def __call__(self, module: Path) -> bool:
        self.checks += 1
        code, (first, second) = module.read_bytes(), self._drivers
        if not self._tool.exists():
            buffers = {first.run(code), second.run(code)}
        elif subprocess.run([self._tool, module, self._output], capture_output=True).returncode:
            return False
        else:
            buffers = {first.run(code), first.run(self._output.read_bytes())}
        differ = len(buffers) == 2 and None not in buffers
        if differ:
            self.smallest = code
        return differ

    def close(self) -> None:
        for driver in self._drivers:
            driver.close()


def cost_as_a_script(case: Path, module: Path) -> Cost:
    """The least that one check costs if, as in a user's script, each run is a process."""
    tool, output = case / "tool.sh", module.with_name("output.spv")

    def run(path: Path, driver: str) -> Cost:
        chosen = {"VK_ICD_FILENAMES": str(DRIVERS[driver]), "MESA_SHADER_CACHE_DISABLE": "true"}
        return cost_of(sys.executable, case.parent / "run_compute.py", path, variables=chosen)

    def check() -> Cost:
        if not tool.exists():
            return run(module, "debian-lavapipe") + run(module, "conda-lavapipe")
        made = cost_of(tool, module, output)
        return made + run(module, "debian-lavapipe") + run(output, "debian-lavapipe")

    return min((check() for _ in range(3)), key=lambda cost: cost.wall)


def reduce_with_plain_check(case: Path, folder: Path, most_checks: int) -> tuple[int, bytes, bool]:
    """The number of checks, the result, and whether spirv-reduce ended within `most_checks`."""
    check, script = PlainCheck(case, folder), folder / "check.sh"
    requests, answers = folder / "requests", folder / "answers"
    for each in (requests, answers):
        os.mkfifo(each)
    script.write_text(f'#!/bin/sh\necho "$1" >"{requests}"\nread s <"{answers}"\nexit "$s"\n')
    script.chmod(0o755)
    flags = ("-o", folder / "peer.spv", NO_STEP_LIMIT, f"--temp-file-prefix={folder}/temp_")
    peer = subprocess.Popen(
        ["spirv-reduce", case / "shader.spv", *flags, "--", script], stdout=subprocess.DEVNULL
    )
    threading.Thread(target=lambda: (peer.wait(), requests.write_text("")), daemon=True).start()
    while name := requests.read_text().strip():
        is_interesting = check(Path(name))
        Path(name).unlink()
        if check.checks >= most_checks:
            peer.kill()
        answers.write_text(f"{int(not is_interesting)}\n")
    check.close()
    return check.checks, check.smallest, check.checks < most_checks
