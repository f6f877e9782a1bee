"""Running `sotto` and printing figures, for every benchmark."""

import json
import os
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


def sotto(*arguments: str | Path, home: str | None = None) -> Run:
    """Runs one command, in an empty library unless `home` names one."""
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, "SOTTO_HOME": home or empty}
        child = subprocess.Popen([SOTTO, *arguments], stdout=subprocess.PIPE, env=environment)
        assert child.stdout
        lines = [json.loads(line) for line in child.stdout if line.startswith(b"{")]
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"sotto {arguments[0]} failed")
    return Run(lines, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
