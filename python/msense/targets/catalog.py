"""The targets, and how their names are read."""

import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from urllib.parse import unquote

from msense.settings import choose
from msense.targets import boards
from msense.targets.boards import KB, MB, Board
from msense.targets.device import read_processor
from msense.targets.errors import TargetUnavailableError


@dataclass(frozen=True)
class Target:
    """This process, an emulated board, or a command that is a worker or leads to one."""

    name: str
    description: str
    processor: str | None  # in the device profiles; None where the hardware is unknown
    command: tuple[str, ...] = ()
    board: Board | None = None
    ram: int | None = None  # bytes, where they are limited
    flash: int | None = None
    install: str = ""  # how to get the command or the emulator

    def cost(self, ticks: float, unit: str) -> tuple[float, float | None]:
        """The ms and mJ of a profile's ticks. Unknown hardware has no energy."""
        if self.processor:
            return read_processor(self.processor).cost(ticks)
        if unit != "ns":
            raise ValueError(
                f"{self.name} counts {unit}, and no profile says how long they take there; "
                "give the emulated target by its name"
            )
        return ticks / 1e6, None

    def remedy(self) -> str | None:
        """What to install before this target can be used, if anything."""
        if self.name == "opencl":
            from msense.offloading import opencl

            return opencl.remedy()
        missing = []
        command = self.board.emulator if self.board else self.command
        if command and not shutil.which(command[0]):
            missing.append(f"{command[0]} ({self.install or 'no such program was found'})")
        if self.board and not find_spec("ziglang"):
            missing.append("the zig compiler (pip install 'msense[targets]')")
        return " and ".join(missing) or None

    def require(self) -> None:
        if remedy := self.remedy():
            raise TargetUnavailableError(f"the {self.name} target needs {remedy}")


def _emulated(
    name: str, description: str, board: Board, ram: int | None = None, flash: int | None = None
) -> Target:
    package = "qemu-system-arm" if board.boots_from_flash else "qemu-user"
    return Target(
        name, f"{description}, emulated", name, (), board, ram, flash, f"apt install {package}"
    )


TARGETS = {
    target.name: target
    for target in [
        Target("cpu", "this machine", "cpu"),
        Target("opencl", "a GPU, for GMMs and dense layers", "opencl"),
        _emulated("hexagon", "Hexagon V67 DSP with HVX", boards.HEXAGON_V67),
        _emulated("hexagon-scalar", "Hexagon V5 DSP, no HVX", boards.HEXAGON_V5),
        _emulated("aarch64", "Cortex-A76, NEON and sdot", boards.CORTEX_A76),
        _emulated("aarch64-neon", "Cortex-A53, NEON only", boards.CORTEX_A53),
        _emulated("cortex-m0", "Cortex-M0", boards.CORTEX_M0, 16 * KB, 256 * KB),
        _emulated("cortex-m3", "Cortex-M3", boards.CORTEX_M3, 128 * KB, 1 * MB),
        _emulated("cortex-m4", "Cortex-M4 with FPU and DSP", boards.CORTEX_M4, 256 * KB, 1 * MB),
        _emulated("cortex-m55", "Cortex-M55 with Helium", boards.CORTEX_M55, 2 * MB, 4 * MB),
    ]
}

TargetLike = str | Sequence[str] | Target


# No part can start with a dash. urlsplit would change the case of an alias.
_SSH_URL = re.compile(
    r"ssh://(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<host>\w[\w.-]*)|\[(?P<address>[\w:][\w:.%]*)\])"
    r"(?::(?P<port>\d+))?(?:/|(?P<path>/\S+))?"
)


def _over_ssh(url: str) -> Target:
    parts = _SSH_URL.fullmatch(url)
    if not parts:
        raise ValueError("an ssh target is ssh://[user@]host[:port][/path/to/msense-worker]")
    user, host, port = parts["user"], parts["host"] or parts["address"], parts["port"]
    # The path is read by the shell over there, whose folder is the user's home.
    worker = re.sub(r"^/~/", "./", unquote(parts["path"] or "msense-worker"))
    command = (
        *("ssh", "-T", "-o", "BatchMode=yes"),  # a worker has no terminal to ask questions on
        *(("-l", user) if user else ()),
        *(("-p", port) if port else ()),
        *("--", host, shlex.quote(worker)),
    )
    return Target(url, f"{host} over ssh", None, command, install="apt install openssh-client")


def _over_command(words: Sequence[str]) -> Target:
    if not words:
        raise ValueError("a command target needs a command, as in command:adb shell msense-worker")
    return Target(f"command:{shlex.join(words)}", f"the worker behind {words[0]}", None, (*words,))


def _limited(name: str) -> Target:
    base, *limits = name.split(":")
    target = choose("target", base, TARGETS)
    for limit in limits:
        match = re.fullmatch(r"(ram|flash)=(\d+)(?:([km])b?)?", limit.lower())
        if not match or not target.board:
            raise ValueError(
                f"{name}: emulated targets take limits as in cortex-m4:ram=32K:flash=1M"
            )
        size = int(match[2]) * {None: 1, "k": KB, "m": MB}[match[3]]
        target = replace(target, ram=size) if match[1] == "ram" else replace(target, flash=size)
    return replace(target, name=name)


def find(target: TargetLike) -> Target:
    """Reads a name such as `cortex-m4:ram=32K`, `ssh://host` or `command:adb shell worker`.

    A list is the words of a command.
    """
    if isinstance(target, Target):
        return target
    if not isinstance(target, str):
        return _over_command([str(word) for word in target])
    if target.startswith("ssh://"):
        return _over_ssh(target)
    if target.startswith("command:"):
        return _over_command(shlex.split(target.removeprefix("command:")))
    return _limited(target)
