import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import msense

TESTS = Path(__file__).parents[2]
GOOGLETEST = Path("/usr/src/googletest/googletest")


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
    includes = TESTS / "c", TESTS.parent / "libmsense", installed_library / "include"
    subprocess.check_call(
        [
            *("c++", "-std=c++20", "-o", folder / "write"),
            *(f"-I{path}" for path in (*includes, GOOGLETEST, GOOGLETEST / "include")),
            *(Path(__file__).with_name("write_specimens.cpp"), GOOGLETEST / "src" / "gtest-all.cc"),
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


@pytest.fixture(autouse=True)
def _every_test(no_child_is_left):
    """Each test in this folder must end its workers."""


@pytest.fixture(scope="session")
def voice_model(voice_pipeline):
    return msense.convert(voice_pipeline)
