import subprocess
import sys

from spirv_execution.vulkan.memory_limit import OUT_OF_MEMORY
from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.signature import signature_of

# The machine seems to have 8 MiB, which is less than the process starts with.
GREEDY = """
import os, resource, time
from spirv_execution.vulkan.memory_limit import limit_memory

peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
os.sysconf = {"SC_PHYS_PAGES": 8 << 20, "SC_PAGE_SIZE": 1}.get
limit_memory()
time.sleep(0.2)
print("still running", flush=True)
held = b"x" * (peak + (8 << 20))
time.sleep(30)
"""


def test_a_process_that_takes_too_much_memory_ends_with_a_signature():
    run = subprocess.run([sys.executable, "-c", GREEDY], capture_output=True, text=True)
    assert run.stdout == "still running\n"
    assert signature_of(Finished(run.returncode, stderr=run.stderr)) == OUT_OF_MEMORY
