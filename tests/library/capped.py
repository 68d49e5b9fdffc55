"""Caps on memory and CPU time that the kernel enforces."""

import os
import resource
import signal
import traceback
from pathlib import Path

import pytest


def apply_caps(megabytes, seconds):
    """For a process that is about to run a program, or has just been forked."""
    resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXCPU, signal.SIG_DFL)


def run_capped(work, megabytes, seconds):
    """Runs `work` in a child that may map so much more memory. The test fails if it raises or is killed."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            apply_caps((mapped >> 20) + megabytes, seconds)
            work()
            os._exit(0)
        except BaseException:
            os.write(writing, traceback.format_exc().encode())
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading) as pipe:
        failure = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code:
        pytest.fail(failure or f"killed by {signal.Signals(-code).name}", pytrace=False)
