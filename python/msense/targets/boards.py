"""The emulated boards: how code is compiled for each, and how qemu runs it."""

from dataclasses import dataclass, replace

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


def _cortex_m(cpu: str, machine: str, ram: Region, *options: str) -> Board:
    abi = "eabihf" if "+" in cpu else "eabi"
    return Board(
        ("-target", f"thumb-freestanding-{abi}", f"-mcpu={cpu}"),
        ("qemu-system-arm", "-M", machine, *options, *_BARE_METAL),
        ("cortex_m.c", "semihosting.c"),
        Region(0, 4 * MB),
        ram,
        3 * KB,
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
        *("-fno-vectorize", "-fno-slp-vectorize"),  # qemu aborts on HVX floating point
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


CORTEX_M0 = _cortex_m(
    "cortex_m0",
    "microbit",
    Region(0x2000_0000, 16 * MB),
    *("-global", f"nrf51-soc.sram-size={16 * MB}", "-global", f"nrf51-soc.flash-size={4 * MB}"),
)
CORTEX_M3 = _cortex_m("cortex_m3", "mps2-an385", Region(0x2100_0000, 16 * MB))
CORTEX_M4 = _cortex_m("cortex_m4+vfp4d16sp", "mps2-an386", Region(0x2100_0000, 16 * MB))
CORTEX_M55 = replace(
    _cortex_m("cortex_m55+mve_fp", "mps3-an547", Region(0x6000_0000, 16 * MB)),
    flash=Region(0, 512 * KB),
    stack=4 * KB,
)
CORTEX_A53 = _aarch64("cortex-a53")
CORTEX_A76 = _aarch64("cortex-a76")
HEXAGON_V5 = _hexagon("hexagonv5")
HEXAGON_V67 = _hexagon("hexagonv67+hvxv67+hvx_length128b")
