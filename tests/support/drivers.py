"""The devices of the test drivers, and a way to run jobs on them without the reducer."""

import subprocess
from functools import cache, partial

from spirv_execution.vulkan.driver import ask
from spirv_execution.vulkan.protocol import ListDevices
from tests.support.tools import icd_file


def ask_child(requests):
    return ask(partial(subprocess.run, capture_output=True, text=True), requests)


@cache
def device_of(driver):
    _, replies = ask_child([ListDevices(str(icd_file(driver)))])
    return replies.answers[0][0]
