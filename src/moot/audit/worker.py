"""The far end of a local executor's pipes."""

import os
import pickle
import threading
import time
import traceback

import cloudpickle

from moot.audit.executor import Inline, kill_group


def serve() -> None:
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    # The pipes move off the standard streams, which a job may print to or read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    worker = Inline(pickle.load(requests))
    while requests.peek():
        try:
            reply = cloudpickle.dumps((worker.run(*pickle.load(requests)), None))
        except Exception as error:  # noqa: BLE001 - the parent raises it
            error.add_note(traceback.format_exc())
            reply = cloudpickle.dumps((None, error))
        replies.write(reply)
        replies.flush()


def _exit_with(parent: int) -> None:
    """A job that hangs must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    kill_group(os.getpid())


if __name__ == "__main__":
    serve()
