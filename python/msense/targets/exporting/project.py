"""Writing an exported project, and building its firmware."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msense.files import PathLike, write_together
from msense.targets import firmware, toolchain
from msense.targets.boards import Board
from msense.targets.catalog import Target, TargetLike, find
from msense.targets.exporting.contents import Files, least_files, project_files

if TYPE_CHECKING:
    from msense.model import Model


def _write(files: Mapping[str, str | bytes], folder: Path) -> None:
    contents = {
        folder / name: data.encode() if isinstance(data, str) else data
        for name, data in files.items()
    }
    for path in contents:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_together(contents)


def _check_room(folder: Path, overwrite: bool) -> None:
    if not folder.exists() or not any(folder.iterdir()):
        return
    if not (folder / "msense" / "model_open.c").exists():
        raise ValueError(f"{folder} is not empty; give a new folder")
    if not overwrite:
        raise ValueError(f"{folder} holds an export; overwrite replaces it, and your changes to it")


def _link(files: Files, target: Target) -> tuple[bytes, firmware.Sizes]:
    """Builds the firmware, and has it pass its self-test."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, program = Path(scratch), Path(scratch) / "firmware.elf"
        _write(files, folder)
        sources = "board/main.c", "model.c", "self_test.c", *(f for f in files if "msense/" in f)
        sizes = firmware.build(target, [folder / f for f in sources if f.endswith(".c")], program)
        firmware.run(target, program)
        return program.read_bytes(), sizes


def export(
    model: "Model",
    folder: PathLike,
    target: TargetLike | None = None,
    longest_clip: float | None = None,
    overwrite: bool = False,
) -> firmware.Sizes | None:
    """See `Model.export`. Nothing is written unless all checks pass."""
    folder = Path(folder)
    _check_room(folder, overwrite)
    chosen = None if target is None else find(target)
    files = project_files(model, chosen, longest_clip)
    program, sizes = _link(files, chosen) if chosen else (None, None)
    written: Mapping[str, str | bytes] = {**files, "firmware.elf": program} if program else files
    _write(written, folder)
    for pattern in "msense/*.[ch]", "board/*.[ch]", "firmware.elf":
        for stale in {*folder.glob(pattern)} - {folder / name for name in written}:
            stale.unlink()
    if program:
        (folder / "firmware.elf").chmod(0o755)
    return sizes


def code_size(model: "Model", board: Board) -> int:
    """The flash, apart from the model, of the least firmware that runs it."""
    files = least_files(model)

    def build(program: Path) -> None:
        _write(files, program.parent)
        sources = [program.parent / name for name in files if name.endswith(".c")]
        toolchain.link(board, sources, toolchain.linker_script(board), program)

    return firmware.sizes_of(toolchain.cached("least", [board, files], build), board).flash
