import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from benchmarks.firmware import ALLOWANCE, PRODUCTS
from sklearn.pipeline import make_pipeline

import msense
from msense.cli import main
from msense.targets import TooBigError

LABELS = ['say "hi"\\', "*/ #error\n??/", "%s%n $(x) ${y}", "naïve ```"]
STRICT = "-Wall", "-Wextra", "-Werror"


def sources_in(folder):
    return [*folder.glob("*.c"), *folder.glob("msense/*.c")]


def build(folder, *command):
    subprocess.check_call([*command, *sources_in(folder), "-lm", "-o", folder / "model"])
    return folder / "model"


def run(*command, given=b""):
    result = subprocess.run(command, input=given, capture_output=True)
    return result.returncode, (result.stdout + result.stderr).decode()


@pytest.fixture(scope="module")
def model(voices):
    y = np.array(LABELS)[np.unique(voices.y, return_inverse=True)[1]]
    steps = msense.PLP(8000), msense.Summary(), msense.DNNClassifier((24,))
    return msense.convert(make_pipeline(*steps).fit(voices.X, y))


@pytest.fixture(scope="module")
def project(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "it's */ a folder"
    model.export(folder, longest_clip=3)
    return folder


@pytest.fixture(scope="module")
def program(project):
    subprocess.check_output(["cmake", project, "-B", project / "build"])
    subprocess.check_output(["cmake", "--build", project / "build", "--parallel", "2"])
    return project / "build" / "model"


def test_the_example_gives_the_notebooks_labels_as_text(program, model, voices):
    assert run(program) == (0, "self-test passed\n")
    seen = set()
    for clip in voices.X[:8]:
        pcm = np.int16(clip * 32767)
        label, score = run(program, "-", given=pcm.tobytes())[1].rsplit("\t", 1)
        assert (label, np.float32(score)) == (model.predict([pcm])[0], model.run([pcm]).max())
        seen.add(label)
    assert seen == set(LABELS)


def test_the_example_names_what_is_wrong_with_its_input(program):
    assert run(program, "-", given=bytes(3)) == (1, "the file ends within a row\n")
    assert "longest_clip is 24000" in run(program, "-", given=bytes(50_000))[1]
    assert "No such file" in run(program, "absent.raw")[1]


def test_only_the_stages_in_use_are_there_and_nothing_allocates(project, program):
    code = "".join(path.read_text() for path in (project / "msense").glob("*.c"))
    used = "frames", "bands", "plp", "deltas", "summary", "scale", "dense", "softmax"
    assert set(re.findall(r"msense_stage_kind msense_(\w+)_stage =", code)) == set(used)
    assert not re.search(r"msense_add_|msense_train|\.forest|\.iir", code)
    assert "alloc" not in run("nm", "--undefined-only", program)[1]
    described = re.search(r"^    (\{.*)", (project / "README.md").read_text(), re.MULTILINE)
    assert json.loads(described[1])["labels"] == sorted(LABELS)


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("plp", "= -reflection;", "= -reflection * 1.0000001F;"),
        ("softmax", "1 / sums", "1.01F / sums"),
    ],
)
def test_the_self_test_fails_where_the_arithmetic_is_wrong(model, tmp_path, body, right, wrong):
    model.export(tmp_path)
    kernel = tmp_path / "msense" / f"kernels_body_{body}.h"
    kernel.write_text(kernel.read_text().replace(right, wrong))
    assert run(build(tmp_path, "cc")) == (1, "self-test failed\n")


def test_every_specimen_builds_with_a_plain_command(specimens, tmp_path):
    """The compilers take turns, and the sanitizer would see a workspace that is too small."""
    compilers = [("gcc", "-fsanitize=address"), ("clang-22", "-std=c11")]

    def self_test(number):
        specimens[number].model.export(tmp_path / str(number))
        return run(build(tmp_path / str(number), *compilers[number % 2], *STRICT))

    with ThreadPoolExecutor(2) as pool:
        results = pool.map(self_test, range(len(specimens)))
    for specimen, result in zip(specimens, results, strict=True):
        assert result == (0, "self-test passed\n"), specimen.name


@pytest.mark.parametrize("target", ["cortex-m55", "aarch64"])
def test_firmware_builds_as_its_readme_says(target, model, voices, tmp_path, emulators):
    rows = [np.int16(clip[:4000] * 32767) for clip in voices.X[:3]]
    small = msense.compress.quantize(model, rows)
    sizes = small.windowed(0.5).export(tmp_path, target)
    assert 0 < sizes.flash - small.footprint(rows[:1], target).flash < 8000

    commands = re.findall(r"```sh\n(.*?)```", (tmp_path / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / "firmware.elf").unlink()
    (tmp_path / "samples.raw").write_bytes(np.concatenate(rows).tobytes())
    script = commands.replace("zig cc", f"{sys.executable} -m ziglang cc")
    output = subprocess.check_output(["sh", "-e", "-c", script], cwd=tmp_path, text=True)
    assert output == "".join(f"{line}\n" for line in ["self-test passed", *small.predict(rows)])


def test_nothing_is_written_for_a_model_that_does_not_fit(model, tmp_path, emulators):
    with pytest.raises(TooBigError, match=r"needs 1\d\d,\d+ bytes of RAM, and 16,384 are"):
        model.export(tmp_path / "new", "cortex-m0")
    with pytest.raises(ValueError, match=r"longest_clip must be at least 0\.03 s"):
        model.export(tmp_path / "new", longest_clip=0.01)
    with pytest.raises(ValueError, match="cpu is not an emulated board"):
        model.export(tmp_path / "new", "cpu")
    assert not (tmp_path / "new").exists()


def test_no_file_is_replaced_unasked(model, tmp_path):
    (tmp_path / "main.c").write_text("mine")
    with pytest.raises(ValueError, match="is not empty"):
        model.export(tmp_path, overwrite=True)
    assert (tmp_path / "main.c").read_text() == "mine"

    folder = tmp_path / "export"
    model.export(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="holds an export"):
        model.export(folder)
    msense.convert(msense.PLP(8000)).export(folder, overwrite=True)
    assert not list(folder.glob("msense/*dense*"))
    assert (folder / "notes.txt").read_text() == "mine"


def test_the_command_exports_sliding_windows(model, tmp_path, capsys):
    model.save(tmp_path / "a.msense")
    arguments = ["export", str(tmp_path / "a.msense"), str(tmp_path / "c"), "--window", "0.5"]
    assert main(arguments) == 0
    assert "Stages: windows, frames" in (tmp_path / "c" / "README.md").read_text()
    assert main(arguments) == 1
    assert "holds an export" in capsys.readouterr().err


@pytest.mark.parametrize("name", PRODUCTS)
def test_firmware_holds_its_floor_within_its_boards_limits(name, data, emulators):
    accuracy, _ = PRODUCTS[name].accuracy(data, emulated=20)
    assert accuracy >= PRODUCTS[name].floor - ALLOWANCE
