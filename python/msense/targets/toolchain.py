"""Building programs for the emulated boards, from the C sources that come with the package."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from msense import _native as native
from msense.targets.boards import KB, Board
from msense.targets.errors import TargetUnavailableError

SOURCES = Path(native.__file__).parent / "c"

ZIG_CC = (sys.executable, "-m", "ziglang", "cc")

_NOT_IN_WORKERS = "offload", "open_world", "plan"

COMMON_FLAGS = (
    *(
        "-std=c11",
        "-O2",
        "-g0",
        "-fno-math-errno",
        "-ffreestanding",
        "-fbuiltin",
        "-fomit-frame-pointer",
    ),
    *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-Wl,--entry=board_reset"),
    "-DMSENSE_INFERENCE_ONLY",
)


def library_sources(without: Collection[str] = ()) -> list[Path]:
    """All but those folders and the code that needs a C library, which trains and compresses."""
    library = SOURCES / "libmsense"
    sources = sorted(library.rglob("*.c"))
    left_out = {"train", "compress", *without}
    return [s for s in sources if s.relative_to(library).parts[0] not in left_out]


def board_sources(board: Board) -> list[Path]:
    folder = SOURCES / "workers" / "boards"
    return [folder / name for name in ("runtime.c", "string.c", *board.sources)]


def linker_script(board: Board, ram: int | None = None, flash: int | None = None) -> str:
    """For that much memory, or else for all that the emulator has."""
    ram = min(board.ram.size if ram is None else ram, board.ram.size)
    flash = min(board.flash.size if flash is None else flash, board.flash.size)
    sections = (SOURCES / "workers" / "boards" / "sections.ld").read_text(encoding="utf-8")
    if not board.boots_from_flash:  # a loader puts the data in its place
        sections = sections.replace(" AT > FLASH", "")
    return f"""\
MEMORY {{
  FLASH (rx) : ORIGIN = {board.flash.origin:#x}, LENGTH = {flash}
  RAM (rw) : ORIGIN = {board.ram.origin:#x}, LENGTH = {ram}
}}
STACK_BYTES = {board.stack};

{sections}"""


def link(board: Board, arguments: Iterable[str | Path], script: str, program: Path) -> None:
    """Builds sources, with any flags among them, and the board's start-up code into a program."""
    folders = "include", "libmsense", "workers/boards"
    with tempfile.TemporaryDirectory() as scratch:
        script_file = Path(scratch) / "board.ld"
        script_file.write_text(script, encoding="utf-8")
        command = [
            *(*ZIG_CC, *COMMON_FLAGS, *board.flags, *(f"-I{SOURCES / name}" for name in folders)),
            # zig reuses objects only among programs that have the same first file.
            *(*board_sources(board), *arguments, "-T", script_file, "-o", program),
        ]
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode != 0:
        raise TargetUnavailableError(
            f"zig could not build {program.name}:\n{result.stderr[-2000:]}"
        )


@cache
def _sources_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in SOURCES.rglob("*") if path.suffix in (".c", ".h", ".ld")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def cached(name: str, key: Sequence[object], build: Callable[[Path], None]) -> Path:
    """The program that `build` writes, made once for each key and version of the sources."""
    whole_key = repr((version("ziglang"), COMMON_FLAGS, _sources_digest(), *key))
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "msense"
    program = folder / f"{name}-{hashlib.sha256(whole_key.encode()).hexdigest()[:16]}"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that a build that is interrupted or raced leaves nothing half done.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch) / program.name
            build(draft)
            draft.replace(program)
    return program


def build_worker(board: Board) -> Path:
    """With every kind of stage and all of the emulator's memory; a target's limits come later."""
    board = replace(board, stack=64 * KB)  # so that a peak beyond the usual can be measured
    sources = [SOURCES / "workers" / "emulated.c", *library_sources(_NOT_IN_WORKERS)]

    def build(program: Path) -> None:
        link(board, sources, linker_script(board), program)

    return cached("worker", [board], build)
