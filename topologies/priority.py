"""Keeps the loops that move packets on time while the machine is busy."""

import contextlib
import ctypes
import os
import platform
import struct
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

_THREAD_NAME = b"tcplab-loop"
_PR_SET_NAME, _PR_SET_TIMERSLACK = 15, 29
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_SLICE_NANOSECONDS = 300_000


def start_punctual_thread(loop: Callable[..., None], *arguments: Any) -> threading.Thread:
    """Run a compiled `loop` in a thread that wakes as promptly as any user may ask for."""
    named = threading.Event()

    def run() -> None:
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_NAME, _THREAD_NAME)
        libc.prctl(_PR_SET_TIMERSLACK, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        if call := _SCHED_SETATTR.get(platform.machine()):
            # Since Linux 6.12, a thread with a short time slice goes first when it wakes.
            nice = os.getpriority(os.PRIO_PROCESS, 0)
            attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, nice, 0, _SLICE_NANOSECONDS, 0, 0)
            libc.syscall(ctypes.c_long(call), 0, attributes, 0)
        named.set()
        loop(*arguments)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    named.wait()
    return thread


def favour(sandbox: int) -> None:
    """Give a sandbox's punctual threads real-time priority, if we have the right; inside it, nobody has."""
    with contextlib.suppress(OSError, psutil.Error):
        for process in psutil.Process(sandbox).children():
            for task in Path(f"/proc/{process.pid}/task").iterdir():
                if (task / "comm").read_bytes().strip() == _THREAD_NAME:
                    os.sched_setscheduler(int(task.name), os.SCHED_FIFO, os.sched_param(1))
            process.nice(-10)
