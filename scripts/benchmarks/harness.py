"""Running `sotto` and printing figures, for every benchmark."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHARED = Path(os.environ["SOTTO_BENCH_DATA"])
PEERS = Path(os.environ["SOTTO_BENCH_PEERS"])
SOTTO = os.environ["SOTTO_BIN"]
THREADS = 2

Json = dict[str, Any]


@dataclass
class Run:
    lines: list[Json]
    cpu_seconds: float
    peak_megabytes: float


def sotto(*arguments: str | Path) -> Run:
    """Runs one command, in an empty library ."""
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, "SOTTO_HOME": empty}
        child = subprocess.Popen([SOTTO, *arguments], stdout=subprocess.PIPE, env=environment)
        assert child.stdout
        lines, peak = [], 0
        for line in child.stdout:
            lines.append(json.loads(line))
            # The peak that wait4 reports would include this process's own, from before the exec.
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = int(found[1]) if found else peak
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"sotto {arguments[0]} failed")
    return Run(lines, usage.ru_utime + usage.ru_stime, peak * 1024 / 1e6)


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
