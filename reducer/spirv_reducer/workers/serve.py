"""The program behind `TaskProcess`. It makes the calls on its input, one by one.

The end of that input means stop, so a task is also cut short and saved if the parent dies.
"""

import gc
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from spirv_reducer.errors import ShrinkError
from spirv_reducer.process.command import run_command
from spirv_reducer.process.stopping import stop_on_signals

_Calls = queue.SimpleQueue[Callable[[], object] | None]


def _serve() -> int:
    calls = _Calls()
    with stop_on_signals(), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # A stray print must not get among the replies.
        threading.Thread(target=_listen, args=[calls], daemon=True).start()
        while call := calls.get():
            try:
                reply = call()
            except ShrinkError as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()
            gc.collect()  # `run_command` makes full collections too rare for a night's work.
    return 0


def _listen(calls: _Calls) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError), os.fdopen(0, "rb", closefd=False) as pipe:
            while True:
                calls.put(pickle.load(pipe))
    finally:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        calls.put(None)


if __name__ == "__main__":
    raise SystemExit(run_command(_serve))
