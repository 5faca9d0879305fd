"""What a model takes on a target: time or counts, flash and RAM."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from msense.engine import Profile
from msense.targets import firmware, toolchain
from msense.targets.catalog import Target, TargetLike, find
from msense.targets.errors import TooBigError
from msense.targets.exporting import code_size

if TYPE_CHECKING:
    from msense.model import Model


@dataclass(frozen=True)
class Footprint:
    cost: float  # the mean for one row or clip
    unit: str  # "ns", "packets" or "instructions"
    kind: str  # "measured" or "counted"
    flash: int  # the model, and on an emulated board the code for its stages
    ram: int  # the open model, its workspace, and on an emulated board the most stack in use
    refusal: TooBigError | None  # why the target would not take it


def flash_bytes(model: "Model", target: Target) -> int:
    if not target.board:
        return model.nbytes
    return model.nbytes + code_size(model, target.board)


def peak_ram(profile: Profile) -> int:
    return profile.working_bytes + (profile.stack_bytes or 0)


def check_flash(model: "Model", target: Target) -> None:
    """Builds nothing new where the model fits beside the code for every kind of stage."""
    if target.board and target.flash is not None:
        target.require()
        all_code = firmware.sizes_of(toolchain.build_worker(target.board), target.board).flash
        if model.nbytes + all_code > target.flash:
            firmware.check_fit(target, flash=flash_bytes(model, target))


def check_limits(model: "Model", target: Target, working_bytes: int) -> None:
    check_flash(model, target)
    firmware.check_fit(target, ram=working_bytes + (target.board.stack if target.board else 0))


def try_out(model: "Model", X: Any, target: Target) -> tuple[Profile, TooBigError | None]:
    """Its profile without the target's limits, and why those would refuse it."""
    with model.on(replace(target, ram=None, flash=None)) as unlimited:
        profile = unlimited.profile(X)
    try:
        check_limits(model, target, profile.working_bytes)
    except TooBigError as error:
        return profile, error
    return profile, None


def footprint(model: "Model", X: Any, target: TargetLike) -> Footprint:
    """See `Model.footprint`."""
    chosen = find(target)
    profile, refusal = try_out(model, X, chosen)
    cost = float(profile.ticks.sum(axis=1).mean())
    flash = flash_bytes(model, chosen)
    return Footprint(cost, profile.unit, profile.kind, flash, peak_ram(profile), refusal)
