"""The C library as a C programmer meets it: installed, and without Python."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from conftest import ROOT
from msense import _native as native
from msense.targets import TARGETS

FLOORS = [
    *(["base"], ["kernels"], ["signal"], ["features"], ["classifiers"], ["model"]),
    ["train", "plan", "remote", "open_world"],
    ["compress", "offload"],
]
FLOOR_OF = {name: floor for floor, names in enumerate(FLOORS) for name in names}


def output_of(*command, **options):
    return subprocess.check_output(command, **options).decode()


@pytest.fixture(scope="module")
def installed(installed_library):
    """The examples, built against it."""
    build = installed_library / "examples"
    output_of("cmake", ROOT / "examples", "-B", build, f"-DCMAKE_PREFIX_PATH={installed_library}")
    output_of("cmake", "--build", build)
    return installed_library


def test_a_c_program_gets_the_notebooks_result_from_pcm_alone(installed, voices, tmp_path):
    unusual = msense.PLP(6000, frame_ms=41, hop_ms=7, coefficients=9, bands=17, deltas=2)
    steps = msense.Resample(8000, 6000), unusual, msense.Summary(), msense.DNNClassifier(epochs=2)
    pipeline = make_pipeline(*steps).fit(voices.X, voices.y)
    msense.convert(pipeline).save(tmp_path / "a.msense")
    pcm = (voices.X[3] * 32767).astype(np.int16)
    classify = installed / "examples" / "classify", tmp_path / "a.msense"

    label, probability = output_of(*classify, "8000", input=pcm.tobytes()).split()
    assert label == pipeline.predict([pcm])[0]
    assert np.float32(probability) == pipeline.predict_proba([pcm]).max()
    assert (
        b"8000 Hz, not 16000"
        in subprocess.run([*classify, "16000"], input=b"", capture_output=True).stderr
    )
    assert "alloc" not in output_of("nm", "--undefined-only", classify[0])


def test_the_c_example_has_room_for_a_model_of_many_stages(installed, voices, tmp_path):
    steps = msense.PLP(8000), msense.Summary(), msense.DNNClassifier((4,) * 60, epochs=1)
    model = msense.convert(make_pipeline(*steps).fit(voices.X, voices.y))
    model.save(tmp_path / "a.msense")
    pcm = (voices.X[0] * 32767).astype(np.int16)
    classify = installed / "examples" / "classify", tmp_path / "a.msense", "8000"
    assert output_of(*classify, input=pcm.tobytes()).split()[0] == model.predict([pcm])[0]


def test_a_c_program_gets_the_counts_of_an_emulated_board(
    installed, voice_pipeline, voices, emulators, tmp_path
):
    model = msense.convert(voice_pipeline)
    model.save(tmp_path / "a.msense")
    remote = installed / "examples" / "remote", tmp_path / "a.msense"
    worker = sys.executable, "-m", "msense", "worker", "cortex-m4"
    label, *costs = output_of(*remote, *worker, input=voices.X[0].tobytes()).splitlines()
    with model.on("cortex-m4") as moved:
        ticks = moved.profile(voices.X[:1]).ticks[0]
    assert label == model.predict(voices.X[:1])[0]
    assert costs == [f"{s.kind} {count}" for s, count in zip(model.stages, ticks, strict=True)]
    assert b"broke" in subprocess.run([*remote, "true"], input=b"", capture_output=True).stderr


@pytest.mark.parametrize("board", ["hexagon", "cortex-m55"])
def test_the_sizes_of_a_64_bit_host_are_enough_on_32_bits(board, specimens, emulators):
    """By the host's narrowest vectors, on the boards whose vectors are widest."""
    narrowest = msense.simd_levels()[-2]
    for specimen in specimens:
        model, clip = specimen.model, specimen.clip[:100]
        config = native.stream_defaults(model.rate)
        config.longest_clip, config.simd = len(clip), getattr(native, f"SIMD_{narrowest.upper()}")
        given = native.model_describe(model.handle).memory + native.stream_size(
            model.handle, config
        )
        with model.on(replace(TARGETS[board], ram=None, flash=None)) as moved:
            taken = moved.profile(clip if model.takes_rows else [clip]).working_bytes
        assert taken <= given, specimen.name


def test_python_runs_a_model_that_c_trained(installed, tmp_path, rng):
    output_of(installed / "examples" / "train", tmp_path / "a.msense")
    assert msense.load(tmp_path / "a.msense").predict([rng.uniform(-0.1, 0.1, 4000)]) == ["hiss"]


def test_the_library_never_allocates_prints_exits_or_keeps_mutable_globals(installed):
    allowed = re.compile(
        r"msense_\w+|mem(cpy|move|set|cmp)|strlen|(sin|cos|sincos|exp|log|pow|sqrt|floor)f?"
        r"|__cpu_(model|features2)|__popcountdi2|__stack_chk_\w+|_GLOBAL_OFFSET_TABLE_"
    )
    library = installed / "lib" / "libmsense.a"
    needed = re.findall(r":(\w+)\.c\.o: +U (\w+)", output_of("nm", "-A", library))
    assert {pair for pair in needed if not allowed.fullmatch(pair[1])} == {
        ("heap", "malloc"),
        ("heap", "free"),
    }
    sections = re.findall(
        r"^\.(?:data|bss)(\S*) +[1-9]", output_of("size", "-A", library), re.MULTILINE
    )
    assert [name for name in sections if not name.startswith(".rel.ro")] == []


def test_the_public_symbols_are_those_on_the_list(installed_library, request):
    """The library's other symbols are its own business, but must keep to its prefix."""
    library = installed_library / "lib" / "libmsense.a"
    defined = set(output_of("nm", "--defined-only", "--extern-only", "-j", library).split())
    assert [name for name in defined if not name.startswith("msense_")] == []
    header = output_of("cc", "-E", "-I", ROOT / "include", ROOT / "include" / "msense.h")
    assert set(re.findall(r"\b(msense_\w+)\(", header)) <= defined
    public = sorted(defined.intersection(re.findall(r"\w+", header)))
    listed = ROOT / "tests" / "c" / "symbols.txt"
    if request.config.getoption("record"):
        listed.write_text("".join(f"{name}\n" for name in public))
    assert public == listed.read_text().split(), "if that is meant, run: pytest --record -k symbols"


def test_a_folder_includes_only_from_lower_floors():
    for path in (ROOT / "libmsense").rglob("*.[ch]"):
        own = path.relative_to(ROOT / "libmsense").parts[0]
        for other in set(re.findall(r'#include "([^/"]+)/', path.read_text())) - {own, "msense"}:
            assert FLOOR_OF[other] < FLOOR_OF[own], path


def test_a_folder_calls_only_lower_floors(installed_library):
    """The public headers declare the calls of every floor, so includes alone do not show this."""
    objects = installed_library / "library" / "CMakeFiles" / "msense.dir" / "libmsense"

    def symbols(folder, which):
        return set(output_of("nm", "-gj", which, *(objects / folder).rglob("*.o")).split())

    home = {name: folder for folder in FLOOR_OF for name in symbols(folder, "--defined-only")}
    for own in FLOOR_OF:
        for name in symbols(own, "--undefined-only") & home.keys():
            assert home[name] == own or FLOOR_OF[home[name]] < FLOOR_OF[own], (own, name)


@pytest.mark.parametrize("language", [("c", "-std=c99"), ("c", "-std=c23"), ("c++", "-std=c++11")])
@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_each_public_header_compiles_alone(compiler, language):
    warnings = "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror"
    headers = (ROOT / "include").rglob("*.h")
    output_of(compiler, "-x", *language, *warnings, "-fsyntax-only", f"-I{ROOT}/include", *headers)


def test_a_parent_project_gets_an_optimised_library_and_nothing_else(tmp_path):
    """tests/packaging also builds one."""
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(parent C)\n"
        f'add_subdirectory("{ROOT}" msense)\n'
    )
    output_of("cmake", tmp_path, "-B", tmp_path / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    commands = json.loads((tmp_path / "build" / "compile_commands.json").read_text())
    folders = {Path(command["file"]).relative_to(ROOT).parts[0] for command in commands}
    assert folders == {"libmsense", "opencl"}
    assert all("-O3" in command["command"] for command in commands)
    cache = (tmp_path / "build" / "CMakeCache.txt").read_text()
    assert not re.search("^_?(Python|SWIG|GOOGLETEST|OpenCL|CMAKE_CXX)", cache, re.MULTILINE)
