import struct

import numpy as np
import pytest

from msense.targets import TARGETS, TooBigError, WorkerError, run_program

BOARDS = [name for name, target in TARGETS.items() if target.board]


@pytest.fixture
def run_main(tmp_path, emulators):
    def run(target, body, given=b"", functions="", deadline=60):
        (tmp_path / "main.c").write_text(
            f'#include "board.h"\n{functions} int main(void) {{ {body} }}'
        )
        return run_program(target, [tmp_path / "main.c"], given, library=False, deadline=deadline)

    return run


@pytest.mark.parametrize("target", BOARDS)
def test_a_board_starts_up_carries_bytes_and_counts_exactly(run_main, target):
    body = r"""
        static volatile uint32_t initialized = 7, zeroed;
        uint8_t bytes[256];
        const uint32_t numbers[] = {count(more) - count(fewer), initialized, zeroed};
        return !(board_read(bytes, 256) && !board_read(bytes, 1) &&
                 board_write(numbers, sizeof numbers) && board_write(bytes, 256));
    """
    functions = r"""
        static void more(void) { __asm__ volatile(".rept 411\n nop\n .endr"); }
        static void fewer(void) { __asm__ volatile(".rept 10\n nop\n .endr"); }
        __attribute__((noinline)) uint32_t count(void (*function)(void)) {
            const uint32_t start = board_clock();
            function();
            return board_clock() - start;
        }
    """
    run = run_main(target, body, bytes(range(256)), functions)
    assert struct.unpack("<3I256s", run.output) == (401, 7, 0, bytes(range(256)))
    assert 256 < run.stack < 1024


@pytest.mark.parametrize(("memory", "qualifier"), [("RAM", "volatile"), ("flash", "const")])
def test_the_linker_takes_exactly_what_fits(run_main, memory, qualifier):
    body = f"static {qualifier} char a[9000] = {{1}}; return !board_write((const void *)a, 1);"
    needed = getattr(run_main("cortex-m0", body).sizes, memory.lower())
    assert needed > 9000 + (TARGETS["cortex-m0"].board.stack if memory == "RAM" else 0)
    assert run_main(f"cortex-m0:{memory}={needed}", body).output == b"\1"
    with pytest.raises(TooBigError, match=f"{needed:,} bytes of {memory}, and {needed - 1:,} are"):
        run_main(f"cortex-m0:{memory}={needed - 1}", body)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "cortex-m55"])
def test_a_stack_that_overflows_is_an_error(run_main, target):
    body = "volatile char a[5000]; for (int i = 0; i < 5000; i++) a[i] = 0; return a[0];"
    with pytest.raises(WorkerError, match="stack overflowed"):
        run_main(target, body)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m3"])
def test_floats_without_an_fpu_are_those_of_ieee_754(run_main, target, rng):
    body = """
        for (float x[2]; board_read(x, sizeof x);) {
            const float a = x[0], b = x[1];
            const float results[] = {a / b, a * b, a + b, __builtin_sqrtf(a), a > b, a <= b, a >= b};
            board_write(results, sizeof results);
        }
        return 0;
    """
    special = np.float32([0, -0.0, 1, 2, 3, 1e-45, 4e-45, 1.1754944e-38, 3.4e38, np.inf, np.nan])
    pairs = np.r_[
        np.stack(np.meshgrid(special, special), -1).reshape(-1, 2),
        rng.integers(0, 2**32, (5000, 2), np.uint32).view(np.float32),
    ]
    a, b = pairs.T
    with np.errstate(all="ignore"):
        expected = np.float32([a / b, a * b, a + b, np.sqrt(a), a > b, a <= b, a >= b]).T
    results = np.frombuffer(run_main(target, body, pairs.tobytes()).output, np.float32)
    np.testing.assert_array_equal(results, expected.ravel())


def test_a_program_that_fails_or_hangs_is_an_error(run_main):
    with pytest.raises(WorkerError, match=r"failed \(3\): no"):
        run_main("cortex-m3", 'board_write("no", 2); return 3;')
    with pytest.raises(WorkerError, match=r"ran for over 0\.3 s"):
        run_main("cortex-m3", "for (;;);", deadline=0.3)
