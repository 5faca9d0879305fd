import shlex
import sys

import pytest
from sklearn.pipeline import make_pipeline

import msense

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
def _every_test(no_child_is_left):
    """Each test in this folder must end its workers."""


@pytest.fixture(scope="session")
def flaky(native_worker):
    def target(requests, then="sys.exit('out of battery')"):
        command = [sys.executable, "-S", "-c", FLAKY + then, str(native_worker), str(requests)]
        return f"command:{shlex.join(command)}"

    return target


@pytest.fixture(scope="session")
def dnn(voice_pipeline):
    return msense.convert(voice_pipeline)


@pytest.fixture(scope="session")
def gmm(voices):
    pipeline = make_pipeline(msense.PLP(8000), msense.GMMClassifier(20))
    return msense.convert(pipeline.fit(voices.X, voices.y))
