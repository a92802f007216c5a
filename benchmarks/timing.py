"""Time and memory measurements for the benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_function(function: Callable[[], object], repeats: int = 7) -> float:
    """Return the median seconds of `repeats` calls of `function`."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def time_process(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> tuple[float, float, str]:
    """Run `command`. Return its seconds, its peak memory in MB (on Linux), and its output."""
    environment = os.environ | {"TQDM_DISABLE": "1"} | dict(env or {})
    launcher_command = [sys.executable, "-c", LAUNCHER, *command]
    output = subprocess.check_output(launcher_command, env=environment, cwd=cwd, text=True)
    output, _, measured = output.rstrip().rpartition("\n")
    elapsed, kilobytes = map(float, measured.split())
    return elapsed, kilobytes / 1024, output + "\n"
