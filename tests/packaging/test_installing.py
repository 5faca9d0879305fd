"""Each way to install the Python package, into an empty environment. This takes minutes."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OTHER_PYTHON = os.environ.get("OTHER_PYTHON", sys.executable)


@pytest.fixture(scope="module", autouse=True)
def _nothing_is_built_yet(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.check_call([sys.executable, "-m", "build", "--outdir", folder, ROOT])
    return {path.suffix: path for path in folder.iterdir()}


def run_the_main_job(folder, python, *requirements):
    subprocess.check_call([python, "-m", "venv", folder / "env"])
    tools = folder / "env" / "bin"
    subprocess.check_call([tools / "pip", "install", "--quiet", "--no-compile", *requirements])
    job = tools / "msense", "compare", "--models", "dnn", "--targets", "cpu,hexagon", "--json"
    cpu, hexagon = json.loads(subprocess.check_output([*job, "--report", "report"], cwd=folder))
    assert cpu["accuracy"] > 0.6
    assert (hexagon["agreement"], hexagon["latency_kind"]) == (1, "modelled")
    assert shutil.which("msense-worker", path=tools)
    shutil.rmtree(folder / "env")


def test_the_wheel_with_its_types(built, tmp_path):
    names = zipfile.ZipFile(built[".whl"]).namelist()
    assert {"msense/py.typed", "msense/_native.pyi"} <= set(names)
    run_the_main_job(tmp_path, sys.executable, f"{built['.whl']}[targets]", "numpy>=2")


def test_the_sdist_with_the_oldest_dependencies(built, tmp_path):
    oldest = "numpy==1.26.*", "pandas==3.0.*"
    run_the_main_job(tmp_path, sys.executable, f"{built['.gz']}[targets]", *oldest)


def test_the_last_commit_from_git(tmp_path):
    """With a host in the address, which the pip of Python 3.11 needs in this form."""
    run_the_main_job(tmp_path, OTHER_PYTHON, f"msense[targets] @ git+file://localhost{ROOT}")
