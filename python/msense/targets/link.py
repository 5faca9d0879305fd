"""A byte stream to a child process, with a deadline on every answer."""

import os
import select
import signal
import subprocess
import tempfile
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, NoReturn

from msense.targets.errors import WorkerError

_LAST_WORDS_BYTES = 500
_PIECE_BYTES = 65536
_SPIN_SECONDS = 1e-4  # about what falling asleep and being woken would cost


def _end(process: subprocess.Popen[bytes], log: IO[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a fork's copy of the link
        return
    # The leader is reaped only after this, so its number cannot have passed to another group.
    with process, log, suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


class ProcessLink:
    """Has the `read` and `write` that the bindings make an `msense_link` of.

    The whole answer to a request must come within `deadline` seconds of its last byte. The command
    runs in a process group of its own, which ends with the link.
    """

    def __init__(self, command: Sequence[str], deadline: float, name: str | None = None) -> None:
        self._name = name or command[0]
        self._deadline = deadline
        # One system call sends all parts of a short request, and one brings those of its answer.
        self._unsent, self._unread = bytearray(), bytearray()
        self._due = time.monotonic() + deadline
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise WorkerError(f"the worker ({self._name}) did not start: {error}") from None
        assert process.stdin
        assert process.stdout
        self._input, self._output = process.stdin, process.stdout
        os.set_blocking(self._input.fileno(), False)
        self._owner = os.getpid()
        self.close = weakref.finalize(self, _end, process, self._log, self._owner)

    @property
    def is_usable(self) -> bool:
        return self.close.alive and os.getpid() == self._owner

    def read(self, size: int) -> bytes:
        self._send_held()
        while len(self._unread) < size:
            self._wait(self._output, select.POLLIN)
            self._unread += self._output.read(_PIECE_BYTES) or self.fail("ended")
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def write(self, data: bytes) -> None:
        """What is short is held back until the next `read`."""
        if len(self._unsent) + len(data) <= _PIECE_BYTES:
            self._unsent += data
        else:
            self._send_held()
            self._send(data)

    def _send_held(self) -> None:
        if self._unsent:
            held, self._unsent = self._unsent, bytearray()
            self._send(held)

    def _send(self, data: bytes | bytearray) -> None:
        rest = memoryview(data)
        while rest:
            self._due = time.monotonic() + self._deadline
            self._wait(self._input, select.POLLOUT)
            try:
                rest = rest[self._input.write(rest) or 0 :]
            except BrokenPipeError:
                self.fail("ended")

    def _wait(self, pipe: IO[bytes], event: int) -> None:
        if not self.close.alive:
            raise WorkerError(f"the worker ({self._name}) was closed")
        if not self.is_usable:
            raise WorkerError(f"the worker ({self._name}) is the parent's; open a new stream")
        poll = select.poll()
        poll.register(pipe, event)
        awake_until = min(time.monotonic() + _SPIN_SECONDS, self._due)
        while time.monotonic() < awake_until:
            if poll.poll(0):
                return
            os.sched_yield()
        left = self._due - time.monotonic()
        if left <= 0 or not poll.poll(min(left * 1000, 2**31 - 1)):
            self.fail(f"did not answer within {self._deadline:g} s")

    def fail(self, what: str) -> NoReturn:
        """Ends the worker, and raises with the last that it wrote to its standard error."""
        said = ""
        if self.close.alive:
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES, 0))
            said = self._log.read(_LAST_WORDS_BYTES).decode(errors="replace").strip()
        self.close()
        message = f"the worker ({self._name}) {what}" + (f": {said}" if said else "")
        raise WorkerError(message) from None
