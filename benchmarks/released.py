"""The released commit, as a peer that runs in the same environment."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

COMMIT = "510b17f"


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """Gives the environment variables under which `import tandem` finds that commit."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", "--prefix=tandem/", COMMIT], cwd=Path(__file__).parents[1]
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield os.environ | {"PYTHONPATH": folder}
