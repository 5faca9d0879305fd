"""A model that has been opened in a place, and the engine that opens it when it is needed."""

import os
import threading
import warnings
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from msense import _native as native
from msense.arrays import Clips, Ends, Floats
from msense.engine import Channel, Profile, Wanted
from msense.targets import Target, WorkerError

T = TypeVar("T")


class FallbackWarning(RuntimeWarning):
    """A worker failed, and its work was finished in this process."""


@dataclass
class Policy:
    """What to do about workers that are slow or fail."""

    fallback: bool = False
    deadline: float | None = None
    failures: list[str] = field(default_factory=list)  # that were made up for

    def report(self, cause: str) -> None:
        self.failures.append(cause)
        warnings.warn(f"finishing on the CPU, because {cause}", FallbackWarning, stacklevel=2)


class Holdings:
    """What runners borrow. It is let go of in reverse, so that nothing outlives what it uses."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.on_close = ExitStack()

    def keep(self, thing: T) -> T:
        self.on_close.callback([thing].clear)
        return thing


class Place(Protocol):
    def targets(self) -> set[Target]: ...

    def open(self, handle: Any, config: Any, holdings: Holdings) -> Any:
        """A native runner of that model, which `holdings` keeps with all that it needs."""


class Session:
    """A stream of one output. It ends its workers when it is closed or dropped, or one fails."""

    def __init__(
        self, place: Place, handle: Any, config: Any, output: Wanted, policy: Policy
    ) -> None:
        holdings = Holdings(policy)
        self.close = weakref.finalize(self, holdings.on_close.close)
        self.owner = os.getpid()
        self.output = output
        self.longest_clip: int = config.longest_clip
        self._runner: list[Any] = []  # a list, so that closing can let go of it first
        try:
            self._runner.append(place.open(holdings.keep(handle), config, holdings))
        except BaseException:
            self.close()
            raise
        holdings.on_close.callback(self._runner.clear)

    def push(self, chunk: Floats) -> Any:
        return self.call(native.runner_push, chunk, self.output)

    def flush(self) -> Any:
        return self.call(native.runner_flush, self.output)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not self._runner:
            raise WorkerError("this stream's workers have been ended")
        try:
            return function(self._runner[0], *arguments)
        except ValueError:
            raise
        except BaseException as error:  # a worker may have stopped within a message
            self.close()
            if type(error) is ConnectionError:
                raise WorkerError(str(error)) from None
            raise


class PlacedEngine:
    """Keeps its workers from one call to the next, and starts new ones after a failure."""

    def __init__(self, place: Place, handle: Any, policy: Policy) -> None:
        self._place = place
        self._handle = handle
        self._policy = policy
        self._session: Session | None = None
        self._lock = threading.RLock()

    def _config(self, clips: Clips) -> Any:
        config = native.stream_defaults(native.model_describe(self._handle).rate)
        config.longest_clip = max(map(len, clips), default=1)
        return config

    def run(self, clips: Clips, output: int) -> tuple[Floats, Ends]:
        config = self._config(clips)
        with self._lock:
            session, failures = self._session, len(self._policy.failures)
            if not (
                session
                and session.close.alive
                and session.owner == os.getpid()
                and session.longest_clip >= config.longest_clip
            ):
                self.close()
                session = Session(self._place, self._handle, config, output, self._policy)
                self._session = session
            try:
                rows, ends = session.call(native.runner_push_clips, clips, output)
            finally:
                if len(self._policy.failures) > failures:
                    self.close()
        return rows.reshape(-1, native.model_output(self._handle, output).width), ends

    def profile(self, clips: Clips) -> Profile:
        raise ValueError("targets count in different units, so profile the model on each in turn")

    def open(self, config: Any, output: Wanted) -> Channel:
        return Session(self._place, self._handle, config, output, self._policy)

    def close(self) -> None:
        with self._lock:
            if self._session:
                self._session.close()
