import multiprocessing
import os
import shlex
import signal
import subprocess
import sysconfig
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.pipeline import make_pipeline

import msense
from msense.data.synthetic import synthetic_voices
from msense.targets import TARGETS

os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its estimator checks

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
GOOGLETEST = Path("/usr/src/googletest/googletest")


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_addoption(parser):
    parser.addoption(
        "--record",
        action="store_true",
        help="rewrite the list of C symbols, and keep a model of each new kind of stage",
    )


@pytest.fixture(scope="session")
def in_a_fork():
    """Makes a call in a forked child, and gives its result or raises its exception."""

    def call(action):
        ours, theirs = multiprocessing.Pipe()

        def run():
            try:
                theirs.send((action(), None))
            except Exception as error:
                theirs.send((None, error))

        child = multiprocessing.get_context("fork").Process(target=run)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child.start()  # Python 3.12 warns if NumPy's BLAS has threads
        theirs.close()
        try:
            result, error = ours.recv()
        except EOFError:
            child.join()
            raise ChildProcessError(signal.Signals(-child.exitcode).name) from None
        child.join()
        if error:
            raise error
        return result

    return call


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        skip_outside_ci("the public data sets are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def emulators():
    for target in TARGETS.values():
        if target.board and (remedy := target.remedy()):
            skip_outside_ci(f"the {target.name} target needs {remedy}")


@pytest.fixture(scope="session")
def hexagon(emulators):
    return "hexagon"


@pytest.fixture(scope="session")
def installed_library(tmp_path_factory):
    """The prefix of the C library, built and installed as a C programmer would."""
    prefix = tmp_path_factory.mktemp("installed")
    for arguments in (
        (ROOT, "-B", prefix / "library", "-DCMAKE_INSTALL_LIBDIR=lib"),
        ("--build", prefix / "library", "--parallel", "2"),
        ("--install", prefix / "library", "--prefix", prefix),
    ):
        subprocess.check_output(["cmake", *arguments])
    return prefix


@dataclass(frozen=True)
class Specimen:
    name: str
    model: msense.Model
    clip: np.ndarray
    exact: bool


@pytest.fixture(scope="session")
def specimens(installed_library, tmp_path_factory):
    """The models of tests/c/models.hpp, which between them hold every kind of stage."""
    folder = tmp_path_factory.mktemp("specimens")
    writer = ROOT / "tests" / "python" / "targets" / "write_specimens.cpp"
    includes = ROOT / "tests" / "c", ROOT / "libmsense", installed_library / "include"
    subprocess.check_call(
        [
            *("c++", "-std=c++23", "-o", folder / "write"),
            *(f"-I{path}" for path in (*includes, GOOGLETEST, GOOGLETEST / "include")),
            *(writer, GOOGLETEST / "src" / "gtest-all.cc"),
            installed_library / "lib" / "libmsense.a",
        ]
    )
    found = []
    for line in subprocess.check_output([folder / "write"], cwd=folder, text=True).splitlines():
        name, exact = line.rsplit(maxsplit=1)
        model = msense.load(folder / f"{len(found)}.msense")
        clip = np.fromfile(folder / f"{len(found)}.input", np.float32).reshape(-1, model.width)
        found.append(Specimen(name, model, clip, exact == "1"))
    return found


@pytest.fixture(scope="session")
def native_worker():
    return Path(sysconfig.get_path("scripts")) / "msense-worker"


@pytest.fixture(scope="session")
def worker(native_worker):
    return f"command:{shlex.quote(str(native_worker))}"


@pytest.fixture(scope="session")
def java_bindings(installed_library):
    """The environment in which Java finds them."""
    build, swig_folder = installed_library / "java", sysconfig.get_path("scripts")
    options = f"-DCMAKE_PREFIX_PATH={installed_library}", f"-DCMAKE_PROGRAM_PATH={swig_folder}"
    for arguments in (
        (ROOT / "bindings" / "java", "-B", build, "-DMSENSE_INSTALLED=ON", *options),
        ("--build", build),
        ("--install", build, "--prefix", installed_library),
    ):
        subprocess.check_output(["cmake", *arguments])
    return {
        "CLASSPATH": str(installed_library / "share" / "java" / "msense.jar"),
        "LD_LIBRARY_PATH": str(installed_library / "lib"),
    }


@pytest.fixture
def no_child_is_left():
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = set(children.read_text().split())
    yield
    assert set(children.read_text().split()) <= before


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def voices():
    return synthetic_voices(speakers=5, takes=2)


@pytest.fixture(scope="session")
def voice_pipeline(voices):
    steps = msense.PLP(8000), msense.Summary(), msense.DNNClassifier((24,))
    return make_pipeline(*steps).fit(voices.X, voices.y)


@pytest.fixture
def voice_index(voices, tmp_path):
    """The voices as a folder per class, with an index."""
    lines = ["path,label,group"]
    for number, (clip, label, group) in enumerate(
        zip(voices.X, voices.y, voices.groups, strict=True)
    ):
        (tmp_path / label).mkdir(exist_ok=True)
        soundfile.write(tmp_path / label / f"{number}.wav", clip, voices.rate)
        lines.append(f"{label}/{number}.wav,{label},{group}")
    (tmp_path / "index.csv").write_text("\n".join(lines))
    return tmp_path / "index.csv"
