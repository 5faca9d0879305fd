import os
import shlex
import sys
import sysconfig
from pathlib import Path

import pytest
from sklearn.pipeline import make_pipeline

import msense

WORKER = Path(sysconfig.get_path("scripts")) / "msense-worker"

# Passes so many requests on to a real worker, and then does something else.
FLAKY = """
import os, struct, subprocess, sys, time
worker = subprocess.Popen([sys.argv[1]], stdin=subprocess.PIPE)
for _ in range(int(sys.argv[2])):
    header = sys.stdin.buffer.read(8)
    worker.stdin.write(header + sys.stdin.buffer.read(struct.unpack("<II", header)[1]))
    worker.stdin.flush()
worker.stdin.close()
worker.wait()
"""


@pytest.fixture(autouse=True)
def no_child_is_left():
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = set(children.read_text().split())
    yield
    assert set(children.read_text().split()) <= before


@pytest.fixture(scope="session")
def worker():
    return f"command:{shlex.quote(str(WORKER))}"


@pytest.fixture(scope="session")
def flaky():
    def target(requests, then="sys.exit('out of battery')"):
        command = [sys.executable, "-S", "-c", FLAKY + then, str(WORKER), str(requests)]
        return f"command:{shlex.join(command)}"

    return target


@pytest.fixture(scope="session")
def dnn(voice_pipeline):
    return msense.convert(voice_pipeline)


@pytest.fixture(scope="session")
def gmm(voices):
    pipeline = make_pipeline(msense.PLP(8000), msense.GMMClassifier(20))
    return msense.convert(pipeline.fit(voices.X, voices.y))
