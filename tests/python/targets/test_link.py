"""Workers that misbehave."""

import contextlib
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from msense.targets import TargetUnavailableError, WorkerError

# Opens any model. `answer` is then left to reply to a push or a flush.
IMPOSTOR = """
import os, struct, sys, time
def message(letter, body):
    return struct.pack("<II", 0x6d730001 | ord(letter) << 8, len(body)) + body
def rows(*values, last=0):
    return message("R", struct.pack(f"<QII{{len(values)}}f", 0, 0, last, *values))
def send(data):
    os.write(1, data)
DONE = message("D", struct.pack("<QQ", 0, 1))
while header := sys.stdin.buffer.read(8):
    sys.stdin.buffer.read(struct.unpack("<II", header)[1])
    flush = header[1] == ord("F")
    if header[1] == ord("O"):
        send(DONE)
    else:
        {answer}
"""


def python(script):
    return [sys.executable, "-S", "-c", script]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("raise SystemExit('no DSP')", "ended: no DSP"),
        ("import sys; print('Welcome!', flush=True); sys.stdin.buffer.read()", "protocol"),
        (IMPOSTOR.format(answer="os.abort()"), "ended"),
        (IMPOSTOR.format(answer="send(DONE[:11]); break"), "ended"),
        (IMPOSTOR.format(answer="send(DONE)"), "protocol"),
        (IMPOSTOR.format(answer="send(rows(last=1) + DONE)"), "protocol"),
        (IMPOSTOR.format(answer="send(rows(1) + DONE)"), "protocol"),
        (IMPOSTOR.format(answer="while True: send(rows(*[1] * WIDTH))"), "protocol"),
        (IMPOSTOR.format(answer="while True: send(rows())"), "protocol"),
        (IMPOSTOR.format(answer="send(rows(*[1e999] * WIDTH, last=1) * flush + DONE)"), "protocol"),
    ],
    ids=[
        "dies",
        "greets",
        "aborts",
        "stops",
        "never ends the clip",
        "ends it early",
        "half a row",
        "floods",
        "chatters",
        "infinity",
    ],
)
def test_a_worker_that_dies_or_sends_rubbish_is_an_error(voice_model, voices, script, message):
    model = voice_model.on(python(script.replace("WIDTH", str(len(voice_model.classes)))))
    with pytest.raises(WorkerError, match=message):
        model.predict(voices.X[:1])
    with pytest.raises(WorkerError, match=message):  # noqa: PT012
        stream = model.stream()
        stream.push(voices.X[0])
        stream.flush()


def test_the_impostor_is_believed_where_it_keeps_to_the_protocol(voice_model, voices):
    scores = list(range(len(voice_model.classes)))
    script = IMPOSTOR.format(answer=f"send(rows(*{scores}, last=1) * flush + DONE)")
    with voice_model.on(python(script)) as model:
        np.testing.assert_array_equal(model.run(voices.X[:1]), [scores])


@pytest.mark.parametrize(
    "script",
    [
        "import time; time.sleep(99)",
        IMPOSTOR.format(answer="time.sleep(99)"),
        IMPOSTOR.format(answer="[(send(bytes([byte])), time.sleep(0.1)) for byte in DONE]"),
    ],
    ids=["never reads", "hangs", "trickles"],
)
def test_a_slow_worker_misses_its_deadline(voice_model, voices, script):
    with pytest.raises(WorkerError, match=r"did not answer within 0\.4 s"):
        voice_model.on(python(script), deadline=0.4).predict(voices.X[:1])


def test_what_a_worker_started_ends_with_it(voice_model, voices):
    command = ["sh", "-c", "sleep 99 & echo $! >&2; echo 'not a message'; cat >/dev/null"]
    with pytest.raises(WorkerError, match=r"protocol: \d+$") as failure:
        voice_model.on(command).predict(voices.X[:1])
    status = Path(f"/proc/{str(failure.value).split()[-1]}/status")
    for _ in range(500):
        with contextlib.suppress(OSError):
            if "zombie" not in status.read_text():
                time.sleep(0.01)
                continue
        return
    pytest.fail("sleep is still running")


def test_the_call_after_a_failure_gets_a_new_worker(voice_model, voices, native_worker, tmp_path):
    once = 'if mkdir "$0"; then exit 1; else exec "$1"; fi'
    with voice_model.on(["sh", "-c", once, tmp_path / "tried", native_worker]) as model:
        with pytest.raises(WorkerError):
            model.predict(voices.X)
        np.testing.assert_array_equal(model.run(voices.X), voice_model.run(voices.X))


def test_a_missing_command_is_named(voice_model):
    with pytest.raises(TargetUnavailableError, match="needs no-such-tool"):
        voice_model.on("command:no-such-tool shell")
