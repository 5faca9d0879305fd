"""Building workers from the C sources that come with the package."""

import hashlib
import os
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from msense import _native as native
from msense.targets.catalog import Target, TargetUnavailableError

SOURCES = Path(native.__file__).parent / "c"

ZIG_CC = (sys.executable, "-m", "ziglang", "cc")

COMMON_FLAGS = (
    *("-std=c11", "-O2", "-g0", "-fno-math-errno"),
    *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-DMSENSE_INFERENCE_ONLY"),
)


def inference_sources() -> list[Path]:
    library = SOURCES / "libmsense"
    return sorted(
        set(library.rglob("*.c"))
        - set(library.glob("train/**/*.c"))
        - set(library.glob("compress/**/*.c"))
    )


def compile_program(main: Path, flags: tuple[str, ...], program: Path) -> None:
    """Links a program with the inference code."""
    includes = [f"-I{SOURCES / 'include'}", f"-I{SOURCES / 'libmsense'}"]
    command = [*ZIG_CC, *COMMON_FLAGS, *flags, *includes, main, *inference_sources(), "-o", program]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise TargetUnavailableError(
            f"zig could not build {program.name}:\n{result.stderr[-2000:]}"
        )


@cache
def _fingerprint(target: Target) -> str:
    digest = hashlib.sha256(repr((version("ziglang"), COMMON_FLAGS, target.flags)).encode())
    for path in sorted(SOURCES.rglob("*.[ch]")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def build_worker(target: Target) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "msense"
    worker = folder / f"{target.name}-worker-{_fingerprint(target)}"
    if not worker.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that a build that is interrupted or raced leaves nothing half done.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch) / worker.name
            compile_program(SOURCES / "workers" / "process.c", target.flags, draft)
            draft.replace(worker)
    return worker
