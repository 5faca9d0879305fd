"""The C library under other compilers, without a warning. This takes minutes."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from msense.data.synthetic import synthetic_voices
from msense.targets import TARGETS, toolchain

ROOT = Path(__file__).parents[2]


def build(source, folder, *options):
    strict = "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"
    subprocess.check_call(["cmake", "-G", "Ninja", "-S", source, "-B", folder, strict, *options])
    subprocess.check_call(["cmake", "--build", folder])


@pytest.fixture(scope="module")
def voices():
    return synthetic_voices(speakers=2, takes=1)


@pytest.fixture(scope="module")
def model(voices):
    pipeline = make_pipeline(msense.PLP(8000), msense.Summary(), msense.DNNClassifier((24,)))
    return msense.compress.quantize(msense.convert(pipeline.fit(voices.X, voices.y)), voices.X)


@pytest.mark.parametrize("target", ["hexagon", "cortex-m0", "cortex-m3", "cortex-m4", "cortex-m55"])
def test_a_toolchain_file_gives_a_library_that_runs_on_its_board(
    target, model, voices, tmp_path, monkeypatch
):
    if target == "cortex-m0":  # its tables call libgcc, which the boards are not linked with
        monkeypatch.setenv("CFLAGS", "-fno-jump-tables")
    file = "hexagon.cmake" if target == "hexagon" else "cortex-m.cmake"
    core = f"-DMSENSE_CORE={target.removeprefix('cortex-')}"
    build(ROOT, tmp_path, "--toolchain", ROOT / "cmake" / file, core)

    board, worker = replace(TARGETS[target].board, stack=64 << 10), tmp_path / "worker"
    parts = [ROOT / "workers" / "emulated.c", tmp_path / "libmsense.a"]
    if target == "hexagon":  # which is built to go in a shared library, as FastRPC needs
        parts.append("-Wl,-z,norelro")
    toolchain.link(board, parts, toolchain.linker_script(board), worker)
    with model.on([*board.emulator, worker], deadline=120) as moved:
        np.testing.assert_allclose(moved.run(voices.X[:2]), model.run(voices.X[:2]), atol=1e-5)


def test_a_parent_project_builds_the_examples_with_clang(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(parent C)\n"
        f'add_subdirectory("{ROOT}" msense)\nadd_subdirectory("{ROOT}/examples" examples)\n'
    )
    build(tmp_path, tmp_path / "build", "-DCMAKE_C_COMPILER=clang-22")
    heard = subprocess.check_output([tmp_path / "build/examples/train", tmp_path / "a.msense"])
    assert b"whistle is heard as whistle" in heard


def test_the_java_bindings_cross_compile_from_the_sources(tmp_path):
    """As near to Android's recipe as is possible without its NDK."""
    toolchain_file = ROOT / "cmake" / "aarch64-linux.cmake"
    build(ROOT / "bindings" / "java", tmp_path, "--toolchain", toolchain_file)
    subprocess.check_call(["cmake", "--install", tmp_path, "--prefix", tmp_path / "app"])
    installed = sorted(path.name for path in (tmp_path / "app").rglob("*.*"))
    assert installed == ["libmsense_jni.so", "msense.jar"]
    layout = subprocess.check_output(["readelf", "-hlW", tmp_path / "libmsense_jni.so"], text=True)
    assert "AArch64" in layout
    assert {line.split()[-1] for line in layout.splitlines() if "LOAD" in line} == {"0x4000"}
