"""Writing files so that a crash or a full disk leaves the old ones whole, and reading them back."""

import io
import os
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    with draft.open("xb") as file:
        if target.exists():
            draft.chmod(target.stat().st_mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Replaces no file until all are on the disk."""
    moves = []
    with ExitStack() as drafts:
        try:
            for path, data in contents.items():
                if path.exists() and not path.is_file():  # such as /dev/null, which must stay
                    path.write_bytes(data)
                    continue
                target = path.resolve()
                draft = target.with_name(f".msense-{secrets.token_hex(8)}")
                drafts.callback(draft.unlink, missing_ok=True)
                _write_draft(draft, target, data)
                moves.append((draft, target))
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        for draft, target in moves:
            draft.replace(target)


def write_atomically(path: PathLike, data: bytes) -> None:
    write_together({Path(path): data})


def write_figure(path: PathLike, figure: "Figure") -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=Path(path).suffix[1:].lower() or "png", dpi=150)
    write_atomically(path, picture.getvalue())


def read_limited(path: PathLike, start: bytes, limit_gib: int, what: str) -> bytes:
    """All of a file, unless it is too large or begins wrongly: a recording, say, or /dev/zero."""
    with Path(path).open("rb") as file:
        if not file.peek(len(start)).startswith(start):
            raise ValueError(f"this is not {what}")
        if os.fstat(file.fileno()).st_size >= limit_gib << 30:
            raise ValueError(f"{what} must be smaller than {limit_gib} GiB")
        return file.read()
