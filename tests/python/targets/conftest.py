import os
import sysconfig
from pathlib import Path

import pytest

import msense


@pytest.fixture(autouse=True)
def no_child_is_left():
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = set(children.read_text().split())
    yield
    assert set(children.read_text().split()) <= before


@pytest.fixture(scope="session")
def native_worker():
    return Path(sysconfig.get_path("scripts")) / "msense-worker"


@pytest.fixture(scope="session")
def voice_model(voice_pipeline):
    return msense.convert(voice_pipeline)
