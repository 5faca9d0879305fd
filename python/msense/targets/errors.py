"""The ways in which a target fails."""


class TargetUnavailableError(RuntimeError):
    """A target's compiler, emulator or command is missing, or its build failed."""


class WorkerError(ConnectionError):
    """A worker died, missed its deadline or sent rubbish. Its processes have been ended."""


class TooBigError(MemoryError):
    """A model or program does not fit a target's "RAM" or "flash"."""

    def __init__(self, target: str, memory: str, needed: int, available: int) -> None:
        super().__init__(target, memory, needed, available)
        self.target, self.memory, self.needed, self.available = target, memory, needed, available

    def __str__(self) -> str:
        return (
            f"too big for {self.target}: it needs {self.needed:,} bytes of {self.memory}, "
            f"and {self.available:,} are available"
        )
