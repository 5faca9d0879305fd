"""A byte stream to a child process, with a deadline on every wait."""

import os
import select
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO, NoReturn


def _end(process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    with process, log:
        process.kill()


class ProcessLink:
    """Has the `read` and `write` that the bindings make an `msense_link` of."""

    def __init__(self, command: Sequence[str], deadline: float) -> None:
        self._name = command[0]
        self._deadline = deadline
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, bufsize=0
        )
        assert process.stdin
        assert process.stdout
        self._input, self._output = process.stdin, process.stdout
        os.set_blocking(self._input.fileno(), False)
        self.close = weakref.finalize(self, _end, process, self._log)

    def read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            self._wait(self._output, select.POLLIN)
            data += self._output.read(size - len(data)) or self._fail("ended")
        return bytes(data)

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            self._wait(self._input, select.POLLOUT)
            try:
                rest = rest[self._input.write(rest) or 0 :]
            except BrokenPipeError:
                self._fail("ended")

    def _wait(self, pipe: IO[bytes], event: int) -> None:
        if not self.close.alive:
            raise ConnectionError("the worker was closed")
        poll = select.poll()
        poll.register(pipe, event)
        if not poll.poll(self._deadline * 1000):
            self._fail(f"did not answer within {self._deadline:g} s")

    def _fail(self, what: str) -> NoReturn:
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()[-500:]
        self.close()
        raise ConnectionError(f"the worker ({self._name}) {what}" + (f": {said}" if said else ""))
