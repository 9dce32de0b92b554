"""The time and the peak memory of a whole command."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from time import perf_counter

import pandas as pd

# A child's peak starts from its parent's, so a small process stands between.
METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(list(resource.getrusage(resource.RUSAGE_CHILDREN)))"
)
WALL, CPU, GB = "Wall seconds", "CPU seconds", "GB"


def cost(
    command: list[str], folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> pd.Series:
    start = perf_counter()
    usage = subprocess.check_output(
        [sys.executable, "-c", METER, *command], cwd=folder, env=environment
    )
    user, system, kibibytes, *_ = json.loads(usage)
    return pd.Series({WALL: perf_counter() - start, CPU: user + system, GB: kibibytes * 1024 / 1e9})
