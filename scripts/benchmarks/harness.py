"""Running `sotto` and printing figures, for every benchmark."""

import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHARED = Path(os.environ["SOTTO_BENCH_DATA"])
PEERS = Path(os.environ["SOTTO_BENCH_PEERS"])
SOTTO = os.environ["SOTTO_BIN"]
THREADS = 2

# Sotto and its peers get the same cores, however many the machine has.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])

Json = dict[str, Any]


@dataclass
class Run:
    lines: list[Json]
    cpu_seconds: float
    peak_megabytes: float
    # Seconds since the start and resident megabytes, at each line of output.
    memory: list[tuple[float, float]]


def sotto(*arguments: str | Path, home: Path | None = None, settings: Json | None = None) -> Run:
    """Runs one command, in an empty library unless `home` is given."""
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, "SOTTO_HOME": str(home or empty)}
        for key, value in (settings or {}).items():
            subprocess.run([SOTTO, "config", "set", key, value], env=environment, check=True)
        child = subprocess.Popen([SOTTO, *arguments], stdout=subprocess.PIPE, env=environment)
        assert child.stdout
        lines, memory, peak, began = [], [], 0.0, time.monotonic()
        for line in child.stdout:
            lines.append(json.loads(line))
            # The peak that wait4 reports would include this process's own, from before the exec.
            status = Path(f"/proc/{child.pid}/status").read_text()
            if found := re.search(r"VmHWM:\s*(\d+).*VmRSS:\s*(\d+)", status, re.DOTALL):
                peak = int(found[1]) * 1024 / 1e6
                memory.append((time.monotonic() - began, int(found[2]) * 1024 / 1e6))
        _, failure, usage = os.wait4(child.pid, 0)
    if failure:
        raise SystemExit(f"sotto {arguments[0]} failed")
    return Run(lines, usage.ru_utime + usage.ru_stime, peak, memory)


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
