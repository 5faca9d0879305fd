"""The places that a model can be opened in: a target, or several in a split or a share."""

from dataclasses import dataclass
from typing import Any

from msense import _native as native
from msense import runtime, targets
from msense.engine import MOST_STEP_ROWS
from msense.model import Model
from msense.offloading import opencl
from msense.offloading.session import Holdings, Place
from msense.targets import Target, WorkerError
from msense.targets.worker import WorkerChannel, WorkerEngine


def _fastest(handle: Any, config: Any) -> Any:
    """Steps that suit this processor; those of `config` suit a board."""
    fast = native.batch_config(handle, MOST_STEP_ROWS, MOST_STEP_ROWS, 0)
    fast.longest_clip, fast.simd = config.longest_clip, runtime.simd
    return fast


@dataclass(frozen=True)
class OnTarget:
    target: Target

    def __str__(self) -> str:
        return self.target.name

    def targets(self) -> set[Target]:
        return {self.target}

    def open(self, handle: Any, config: Any, holdings: Holdings) -> Any:
        policy, local = holdings.policy, _fastest(handle, config)
        if self.target.name == "cpu":
            return holdings.keep(native.local_runner(handle, local))
        if self.target.name == "opencl":
            runner, end = opencl.OnOpenCL().open(handle, config, holdings), None
        else:
            targets.check_flash(Model(handle), self.target)
            try:
                channel = WorkerEngine(self.target, handle, policy.deadline).open(config, 0)
            except WorkerError as error:
                if not policy.fallback:
                    raise
                policy.report(str(error))
                return holdings.keep(native.local_runner(handle, local))
            assert isinstance(channel, WorkerChannel)
            end = holdings.on_close.callback(holdings.keep(channel).link.close)
            runner = holdings.keep(native.remote_runner(channel.remote, handle, local))
        if not policy.fallback:
            return runner

        def alarm(cause: str) -> None:
            if end:
                end()
            policy.report(cause if self.target.name in cause else f"{cause} ({self})")

        return holdings.keep(native.fallback_runner(runner, holdings.keep(alarm)))


def on_target(target: targets.TargetLike) -> OnTarget:
    found = targets.find(target)
    found.require()
    return OnTarget(found)


@dataclass(frozen=True)
class Split:
    places: tuple[Place, ...]  # for each stage

    def __str__(self) -> str:
        changes = (p for i, p in enumerate(self.places) if i == 0 or p != self.places[i - 1])
        return " > ".join(map(str, changes))

    def targets(self) -> set[Target]:
        return {target for place in set(self.places) for target in place.targets()}

    def open(self, handle: Any, config: Any, holdings: Holdings) -> Any:
        if len(set(self.places)) == 1:
            return self.places[0].open(handle, config, holdings)
        numbers = [self.places.index(place) for place in self.places]
        split = holdings.keep(native.split_new(handle, numbers, config))
        parts = [native.split_part(split, index) for index in range(native.split_parts(split))]
        runners = [self.places[p.place].open(p.model, p.config, holdings) for p in parts]
        return holdings.keep(native.split_runner(split, runners))


@dataclass(frozen=True)
class Share:
    places: tuple[Place, ...]
    weights: tuple[float, ...]

    def __str__(self) -> str:
        shares = (
            f"{w / sum(self.weights):.0%} {p}"
            for p, w in zip(self.places, self.weights, strict=True)
        )
        return f"({', '.join(shares)})"

    def targets(self) -> set[Target]:
        return {target for place in set(self.places) for target in place.targets()}

    def open(self, handle: Any, config: Any, holdings: Holdings) -> Any:
        runners = []
        step_rows = config.step_rows
        for place in self.places:
            runners.append(place.open(handle, config, holdings))
            config.step_rows = step_rows  # a worker may have chosen its own
        return holdings.keep(native.share_runner(runners, self.weights))
