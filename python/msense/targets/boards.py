"""The emulated boards: how code is compiled for each, and how qemu runs it."""

from dataclasses import dataclass

KB = 1024
MB = 1024 * KB


@dataclass(frozen=True)
class Region:
    origin: int
    size: int


@dataclass(frozen=True)
class Board:
    """The regions are all that the emulator has, which is more than any real part."""

    flags: tuple[str, ...]  # for `zig cc`
    emulator: tuple[str, ...]  # to be followed by the program
    sources: tuple[str, ...]  # in workers/boards, beside those that all boards have
    flash: Region
    ram: Region
    stack: int  # the bytes set aside, which are enough for every kind of stage
    boots_from_flash: bool = True


_BARE_METAL = (
    *("-display", "none", "-monitor", "none", "-serial", "none"),
    *("-semihosting-config", "enable=on,target=native"),
    *("-icount", "shift=7"),  # cortex_m.c turns time into instructions by this
    "-kernel",
)

_NO_VECTORIZING = "-fno-vectorize -fno-slp-vectorize"


def _cortex_m(flags: str, machine: str, ram_origin: int, stack: int, flash: int = 4 * MB) -> Board:
    return Board(
        (*flags.split(),),
        ("qemu-system-arm", "-M", *machine.split(), *_BARE_METAL),
        ("cortex_m.c", "semihosting.c", "soft_float.c"),
        Region(0, flash),
        Region(ram_origin, 16 * MB),
        stack,
    )


def _aarch64(cpu: str) -> Board:
    machine = ("-M", "virt", "-cpu", cpu, "-m", "640M", "-nic", "none")
    return Board(
        ("-target", "aarch64-freestanding", f"-mcpu={cpu.replace('-', '_')}"),
        ("qemu-system-aarch64", *machine, *_BARE_METAL),
        ("aarch64.c", "semihosting.c"),
        Region(0x4400_0000, 64 * MB),
        Region(0x4800_0000, 512 * MB),
        16 * KB,
    )


def _hexagon(cpu: str) -> Board:
    flags = (
        *("-target", "hexagon-freestanding", f"-mcpu={cpu}"),
        *_NO_VECTORIZING.split(),  # qemu aborts on HVX floating point
        *("-mllvm", "-enable-pipeliner=false"),  # it loads a wrong element in some unrolled loops
        *("-mllvm", "-hexagon-small-data-threshold=0"),  # start-up sets no global pointer
    )
    return Board(
        flags,
        ("qemu-hexagon", "-cpu", "v67"),
        ("hexagon.c",),
        Region(0x10_0000, 64 * MB),
        Region(0x800_0000, 512 * MB),
        16 * KB,
        boots_from_flash=False,
    )


# Without an FPU the time goes into calls, so the code may as well be small.
_NO_FPU = "-target thumb-freestanding-eabi -Os"
_FPU = "-target thumb-freestanding-eabihf"
_ROOMY_MICROBIT = (
    f"microbit -global nrf51-soc.sram-size={16 * MB} -global nrf51-soc.flash-size={4 * MB}"
)

CORTEX_M0 = _cortex_m(f"{_NO_FPU} -mcpu=cortex_m0", _ROOMY_MICROBIT, 0x2000_0000, 2560)
CORTEX_M3 = _cortex_m(f"{_NO_FPU} -mcpu=cortex_m3", "mps2-an385", 0x2100_0000, 2560)
CORTEX_M4 = _cortex_m(f"{_FPU} -mcpu=cortex_m4+vfp4d16sp", "mps2-an386", 0x2100_0000, 3 * KB)
CORTEX_M55 = _cortex_m(
    f"{_FPU} -mcpu=cortex_m55+mve_fp {_NO_VECTORIZING}",  # which would flush denormals unnoticed
    "mps3-an547",
    0x6000_0000,
    4 * KB,
    flash=512 * KB,
)
CORTEX_A53 = _aarch64("cortex-a53")
CORTEX_A76 = _aarch64("cortex-a76")
HEXAGON_V5 = _hexagon("hexagonv5")
HEXAGON_V67 = _hexagon("hexagonv67+hvxv67+hvx_length128b")
