"""How each target's worker is built and run."""

import shutil
from dataclasses import dataclass
from importlib.util import find_spec


class TargetUnavailableError(RuntimeError):
    """A target's compiler or emulator is missing or failed."""


@dataclass(frozen=True)
class Target:
    name: str
    description: str
    processor: str  # in the device profile, for modelled costs
    flags: tuple[str, ...] = ()  # for `zig cc`
    emulator: tuple[str, ...] = ()

    def remedy(self) -> str | None:
        """What to install before this target can be used, if anything."""
        missing = []
        if self.emulator and not shutil.which(self.emulator[0]):
            missing.append(f"{self.emulator[0]} (apt install qemu-user)")
        if self.flags and not find_spec("ziglang"):
            missing.append("the zig compiler (pip install 'msense[targets]')")
        return " and ".join(missing) or None

    def require(self) -> None:
        if remedy := self.remedy():
            raise TargetUnavailableError(f"the {self.name} target needs {remedy}")


_HEXAGON_FLAGS = (
    *("-target", "hexagon-linux-musl", "-mcpu=hexagonv67+hvxv67+hvx_length128b", "-static"),
    *("-fno-vectorize", "-fno-slp-vectorize"),  # qemu aborts on HVX floating point
    *("-mllvm", "-enable-pipeliner=false"),  # it loads a wrong element in some unrolled loops
)

TARGETS = {
    target.name: target
    for target in [
        Target("cpu", "this machine", "cpu"),
        Target(
            "hexagon",
            "Hexagon V67 DSP, emulated",
            "hexagon",
            _HEXAGON_FLAGS,
            ("qemu-hexagon", "-cpu", "v67"),
        ),
    ]
}
