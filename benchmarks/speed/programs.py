"""Starting Python afresh, as the command line does."""

import os
import subprocess
import sys
from typing import Any

from benchmarks.speed.machine import BUILD, ROOT

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(BUILD / "bytecode")}


def python(*arguments: Any, given: bytes = b"") -> str:
    """What it printed. Modules are compiled once, as those of an installed package are."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=given,
        capture_output=True,
        cwd=ROOT,
        env=os.environ | _ONE_THREAD | _WITH_BYTECODE,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return done.stdout.decode()
