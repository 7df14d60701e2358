from contextlib import closing
from functools import partial

from spirv_reducer.workers.task_process import TaskProcess

LEAVE_A_CYCLE = """
import gc, sys, threading, weakref
cycle = threading.Event()
cycle.itself, sys.garbage = cycle, weakref.ref(cycle)
gc.collect()  # It joins the oldest generation, as in a long reduction.
del cycle
"""


def test_the_garbage_of_one_call_is_gone_by_the_next():
    with closing(TaskProcess()) as process:
        process.begin(partial(exec, LEAVE_A_CYCLE, {}))
        process.answer()
        process.begin(partial(eval, "__import__('sys').garbage() is None", {}))
        assert process.answer() is True
