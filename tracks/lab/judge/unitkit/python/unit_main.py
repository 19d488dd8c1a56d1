"""Runs a lab's pytest tests in stages, each in a fork, and tells what became of them.

This process never runs a student's code, and that code cannot reach its memory or descriptors.
A stage is read from standard input only when all processes of the one before are gone, and the
lines of each stage are told apart here. So the hidden tests, which come last, need no second interpreter.
"""
from __future__ import annotations

import ctypes
import gc
import json
import os
import select
import signal
import sys
import time
import traceback
from typing import Any

SET_DUMPABLE, SET_CHILD_SUBREAPER = 4, 36
TICK_SECONDS = 0.05
LINE_BYTES = 64 << 10
prctl = getattr(ctypes.CDLL(None), "prctl", lambda *_: 0)


def tell(line: bytes) -> None:
    sys.stdout.buffer.write(b"\nrunner\t" + line + b"\n")
    sys.stdout.buffer.flush()


def read_exactly(count: int) -> bytes:
    """Reads no further, as a fork would inherit what a buffer held."""
    data = bytearray()
    while len(data) < count and (more := os.read(0, count - len(data))):
        data += more
    return bytes(data)


def status_of(pid: int | str) -> list[str]:
    """Gives the fields of /proc/PID/stat from the third on."""
    try:
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            return file.read().rpartition(")")[2].split()
    except OSError:
        return []


def cpu_seconds(pid: int) -> float:
    return sum(map(int, status_of(pid)[11:15])) / os.sysconf("SC_CLK_TCK")


def end_descendants() -> None:
    """Ends what a stage left running. Orphans become our children, so none is missed."""
    try:
        while os.path.isdir("/proc"):
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in filter(str.isdigit, os.listdir("/proc")):
                    if status_of(pid)[1:2] == [str(os.getpid())]:
                        os.kill(int(pid), signal.SIGKILL)
    except ChildProcessError:
        pass


class Clock:
    """Times one test, or the loading of one file."""

    def __init__(self, pid: int, limits: dict[str, float]) -> None:
        self.pid, self.cpu, self.wall = pid, cpu_seconds(pid) + limits["cpu"], time.monotonic() + limits["wall"]

    def exceeded(self) -> bytes:
        if cpu_seconds(self.pid) > self.cpu:
            return b"cpu"
        return b"wall" if time.monotonic() > self.wall else b""


def watch(pid: int, pipe: int, token: bytes, stage: dict[str, Any]) -> bool:
    """Passes on the fork's lines, and reports whether it reached its end."""
    clock, rest, ended = Clock(pid, stage["loading"]), b"", None
    while True:
        data = os.read(pipe, LINE_BYTES) if select.select([pipe], [], [], TICK_SECONDS)[0] else b""
        *lines, rest = (rest[-LINE_BYTES:] + data).split(b"\n")
        for line in lines:
            speaker, word, *fields = line.split(b"\t") + [b""]
            if speaker != token or word not in (b"load", b"begin", b"test", b"problem", b"tamper", b"found", b"module", b"omit", b"end"):
                continue
            tell(line.partition(b"\t")[2])
            if word == b"end":
                return True
            if word == b"begin":
                clock = Clock(pid, stage["tests"][int(fields[0])]["limits"])
            elif word in (b"load", b"test"):
                clock = Clock(pid, stage["loading"])
        if ended is not None and not data:
            tell(b"stop\tsignal\t%d" % os.WTERMSIG(ended) if os.WIFSIGNALED(ended) else b"stop\texit\t%d" % os.WEXITSTATUS(ended))
            return False
        if not lines and (limit := clock.exceeded()):
            tell(b"stop\t" + limit)
            return False
        if ended is None and not data:
            gone, status = os.waitpid(pid, os.WNOHANG)
            ended = status if gone else None


def run_stage(stage: dict[str, Any]) -> bool:
    from unit_pytest import work
    token, (ours, theirs) = os.urandom(16).hex(), os.pipe()
    tell(b"stage")
    pid = os.fork()
    if pid == 0:
        try:
            os.close(ours)
            nothing = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(nothing, descriptor)
            prctl(SET_DUMPABLE, 1, 0, 0, 0)
            gc.enable()
            work(stage, theirs, token)
        except Exception:
            os.write(theirs, f"\n{token}\tproblem\t\tcrash\t{traceback.format_exc().splitlines()[-1]}\n".encode())
        finally:
            os._exit(1)
    # We keep their end open too, so that a fork which closes it does not keep us busy.
    finished = watch(pid, ours, token.encode(), stage)
    try:
        if os.waitpid(pid, os.WNOHANG)[0] == 0:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    except ChildProcessError:
        pass
    end_descendants()
    os.close(ours)
    os.close(theirs)
    return finished


def main() -> None:
    if prctl(SET_DUMPABLE, 0, 0, 0, 0) or prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("prctl is refused, so hidden tests cannot be kept from the students' code")
    gc.disable()
    from unit_pytest import VERSION
    gc.freeze()
    tell(b"ready\t" + VERSION.encode())
    while (size := read_exactly(16)) and run_stage(json.loads(read_exactly(int(size)))):
        pass
    os._exit(0)


main()
