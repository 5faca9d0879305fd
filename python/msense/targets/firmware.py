"""Any C program on an emulated board, within a target's RAM and flash."""

import re
import struct
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from msense.targets import toolchain
from msense.targets.boards import Board
from msense.targets.catalog import Target, TargetLike, find
from msense.targets.errors import TargetUnavailableError, TooBigError, WorkerError

_LOADED = 1  # the type of an ELF segment that takes memory


@dataclass(frozen=True)
class Sizes:
    flash: int
    ram: int  # with the whole of the stack that is set aside


@dataclass(frozen=True)
class Run:
    output: bytes
    sizes: Sizes
    stack: int  # the most bytes of it that were used


def board_of(target: Target) -> Board:
    if not target.board:
        raise ValueError(f"{target.name} is not an emulated board")
    return target.board


def sizes_of(program: Path, board: Board) -> Sizes:
    """From the segments of an ELF file, of 64 or 32 bits."""
    elf = program.read_bytes()
    header, segment = ("<32xQ14xHH", "<I12xQ8xQQ") if elf[4] == 2 else ("<28xI10xHH", "<I4xI4xII")
    start, stride, count = struct.unpack_from(header, elf)
    flash = ram = 0
    for index in range(count):
        kind, address, stored, occupied = struct.unpack_from(segment, elf, start + index * stride)
        if kind == _LOADED:
            flash += stored
            ram = max(ram, address + occupied - board.ram.origin)
    return Sizes(flash, ram)


def check_fit(target: Target, *, ram: int = 0, flash: int = 0) -> None:
    for memory, needed, available in ("flash", flash, target.flash), ("RAM", ram, target.ram):
        if available is not None and needed > available:
            raise TooBigError(target.name, memory, needed, available)


def build(target: Target, arguments: Iterable[str | Path], program: Path) -> Sizes:
    """Links under a script that has only the target's memory, so what does not fit is refused."""
    target.require()
    board, arguments = board_of(target), list(arguments)
    try:
        script = toolchain.linker_script(board, target.ram, target.flash)
        toolchain.link(board, arguments, script, program)
    except TargetUnavailableError:
        toolchain.link(board, arguments, toolchain.linker_script(board), program)
        sizes = sizes_of(program, board)
        program.unlink()
        check_fit(target, ram=sizes.ram, flash=sizes.flash)
        raise
    return sizes_of(program, board)


def run(target: Target, program: Path, input: bytes = b"", deadline: float = 120) -> Run:
    command = [*board_of(target).emulator, str(program)]
    try:
        result = subprocess.run(command, input=input, capture_output=True, timeout=deadline)
    except subprocess.TimeoutExpired:
        raise WorkerError(f"the program on {target.name} ran for over {deadline:g} s") from None
    stack = re.search(rb"stack: (\d+) bytes\n", result.stderr)
    if result.returncode != 0 or not stack:
        said = (result.stdout[-500:] + result.stderr[:500]).decode(errors="replace").strip()
        raise WorkerError(f"the program on {target.name} failed ({result.returncode}): {said}")
    return Run(result.stdout, sizes_of(program, board_of(target)), int(stack[1]))


def run_program(
    target: TargetLike,
    arguments: Iterable[str | Path],
    input: bytes = b"",
    *,
    library: bool = True,
    deadline: float = 120,
) -> Run:
    """Builds C files and runs them on a board, such as `cortex-m4:ram=32K:flash=256K`.

    Args:
        arguments: the files, and any compiler flags. They have `main`, and can include "board.h".
        input: what `board_read` gives. What goes to `board_write` is the result's output.
        library: whether to link msense's inference code.
    """
    chosen = find(target)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "program"
        build(chosen, [*arguments, *(toolchain.library_sources() if library else ())], program)
        return run(chosen, program, input, deadline)
