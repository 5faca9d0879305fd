"""An emulated worker that takes only the models that fit its part.

The emulator has more memory than any part, and only the host knows the flash that a model's code
takes. So messages pass through here, and the answer to an OPEN may become a refusal.
"""

import math
import struct
from collections.abc import Callable
from typing import BinaryIO

from msense import _native as native
from msense.model import Model
from msense.targets.catalog import Target
from msense.targets.errors import TooBigError
from msense.targets.link import ProcessLink
from msense.targets.measuring import check_limits
from msense.targets.worker import worker_command

# As in docs/targets.md.
_HEADER = struct.Struct("<4sI")
_OPEN, _ROWS, _DONE, _FAILED = (b"\1%csm" % letter for letter in b"ORDX")
_OPEN_BYTES = 16  # before the model
_FAILURE = struct.Struct("<I159sx")

Message = tuple[bytes, bytes]


def _receive(read: Callable[[int], bytes]) -> Message:
    header = read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise EOFError
    kind, size = _HEADER.unpack(header)
    if not (kind.startswith(b"\1") and kind.endswith(b"sm")):
        raise ValueError("standard input does not follow msense's protocol")
    return kind, read(size)


def _packed(kind: bytes, body: bytes) -> bytes:
    return _HEADER.pack(kind, len(body)) + body


def _answer(request: Message, target: Target, worker: ProcessLink, replies: BinaryIO) -> Message:
    worker.write(_packed(*request))
    while (reply := _receive(worker.read))[0] == _ROWS:
        replies.write(_packed(*reply))
    if (request[0], reply[0]) != (_OPEN, _DONE):
        return reply
    try:
        working_bytes = int.from_bytes(reply[1][:8], "little")
        check_limits(Model.from_bytes(request[1][_OPEN_BYTES:]), target, working_bytes)
    except TooBigError as error:
        _answer((_OPEN, b""), target, worker, replies)  # which fails, and leaves it no model
        return _FAILED, _FAILURE.pack(native.NO_MEMORY, str(error).encode())
    return reply


def relay(target: Target, requests: BinaryIO, replies: BinaryIO) -> None:
    """Serves until the requests end. Deadlines are the caller's to keep."""
    worker = ProcessLink(worker_command(target), math.inf, target.name)
    try:
        while True:
            replies.write(_packed(*_answer(_receive(requests.read), target, worker, replies)))
            replies.flush()
    except EOFError:
        pass
    finally:
        worker.close()
