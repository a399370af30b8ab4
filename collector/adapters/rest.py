"""Keeps the worker off the cores between requests, when the other side is being timed.

Thread pools spin after a call, and telling them not to would change what is measured. So a helper
process stops the whole worker, and lets it go on when a request comes.
"""

from __future__ import annotations

import os
import select
import signal
from contextlib import suppress
from pathlib import Path

PARENT_CHECK_MS = 1000


def leave_process_one() -> None:
    """A container's first process cannot be stopped from within, so a child of it goes on."""
    if os.getpid() != 1:
        return
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))


class Rest:
    def __init__(self, requests: int, replies: int) -> None:
        """Call it before any thread starts."""
        asks, self.ask = os.pipe()
        self.wakes, wake = os.pipe()
        worker = os.getpid()
        if os.fork() == 0:
            try:
                os.close(self.ask)
                keep_watch(worker, requests, replies, asks, wake)
            finally:
                os._exit(0)
        os.close(asks)
        os.close(wake)

    def until_next_request(self) -> None:
        os.write(self.ask, b".")
        os.read(self.wakes, 1)


def kill_family(process: int) -> None:
    """Once stopped, it starts no more children. Those go first, while they can be found."""
    with suppress(OSError):
        os.kill(process, signal.SIGSTOP)
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in set(map(int, children.read_text().split())) - {os.getpid()}:
                kill_family(child)
    with suppress(OSError):
        os.kill(process, signal.SIGKILL)


def keep_watch(worker: int, requests: int, replies: int, asks: int, wake: int) -> None:
    events = select.poll()
    events.register(asks, select.POLLIN)
    events.register(replies, 0)
    while os.getppid() == worker:
        ready = dict(events.poll(PARENT_CHECK_MS))
        if replies in ready:
            # Nobody reads the replies, as when ssh has lost its connection.
            kill_family(worker)
            if os.getpgrp() == worker:
                os.kill(0, signal.SIGKILL)
            return
        if asks in ready:
            if not os.read(asks, 1):
                return
            os.kill(worker, signal.SIGSTOP)
            select.select([requests], [], [])
            os.kill(worker, signal.SIGCONT)
            os.write(wake, b".")
