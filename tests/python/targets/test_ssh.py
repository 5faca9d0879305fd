"""Workers behind ssh, against a real server on loopback, and behind other commands."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from urllib.parse import quote

import numpy as np
import pytest

import msense
from conftest import skip_outside_ci
from msense.targets import WorkerError, find

SSHD = "/usr/sbin/sshd"


@pytest.fixture(scope="module")
def server(tmp_path_factory, native_worker):
    """An sshd with keys of its own, and an `ssh` that reads none of the user's settings."""
    if not (shutil.which(SSHD) and shutil.which("ssh")):
        skip_outside_ci("this needs openssh-server")
    folder = tmp_path_factory.mktemp("ssh")
    for key in "host", "user":
        subprocess.check_call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key])
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "client").write_text(
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known\n"
    )
    (folder / "server").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nUsePAM yes\n"
        f"SetEnv PATH={native_worker.parent}:/usr/bin:/bin\n"
    )
    (folder / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/client "$@"\n')
    (folder / "ssh").chmod(0o755)
    if os.geteuid() == 0:  # it then needs the empty folder that its service would make
        os.makedirs("/run/sshd", exist_ok=True)  # noqa: PTH103

    log = folder / "log"
    log.touch()
    with subprocess.Popen([SSHD, "-D", "-f", folder / "server", "-E", log]) as sshd:
        try:
            while "listening" not in log.read_text():
                assert sshd.poll() is None, log.read_text()
                time.sleep(0.01)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PATH", str(folder), prepend=os.pathsep)
                yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}"
        finally:
            sshd.terminate()


def test_a_host_gives_the_same_answers_and_measured_times(server, voice_model, voices):
    with voice_model.on(server) as model:
        np.testing.assert_array_equal(model.run(voices.X), voice_model.run(voices.X))
        profile = model.profile(voices.X[:2])
    assert (profile.unit, profile.kind) == ("ns", "measured")
    assert (profile.ticks > 0).all()


def test_a_comparison_over_ssh_models_no_energy(server, voice_pipeline, voices):
    report = msense.compare({"dnn": voice_pipeline}, voices, ["cpu", server], sample=1)
    row = report.table.iloc[1]
    assert (row.target, row.latency_kind, row.agreement) == (server, "measured", 1)
    assert np.isnan(row.energy_mj)
    assert server in str(report)
    assert len(report.plot().axes) == 3


def test_the_workers_path_stays_one_word_on_the_host(
    server, voice_model, voices, native_worker, tmp_path
):
    path = tmp_path / "my worker's $HOME; (1)"
    shutil.copy(native_worker, path)
    with voice_model.on(server + quote(str(path))) as model:
        np.testing.assert_array_equal(model.run(voices.X[:1]), voice_model.run(voices.X[:1]))


def test_a_host_without_a_worker_says_so(server, voice_model, voices):
    with pytest.raises(WorkerError, match=r"ended: .*/no/worker"):
        voice_model.on(f"{server}/no/worker").predict(voices.X[:1])


@pytest.mark.parametrize(
    ("url", "ending"),
    [
        ("ssh://pi", "-- pi msense-worker"),
        ("ssh://ann@pi.local:2222/", "-l ann -p 2222 -- pi.local msense-worker"),
        ("ssh://[::1]/~/bin/worker", "-- ::1 ./bin/worker"),
        ("ssh://Lab_Phone/opt/worker", "-- Lab_Phone /opt/worker"),
    ],
)
def test_a_host_is_an_argument_after_the_options(url, ending):
    assert shlex.join(find(url).command) == f"ssh -T -o BatchMode=yes {ending}"


@pytest.mark.parametrize(
    "rest", ["", "-V", "-v@pi", "%2Dv@pi", "pi;true", "$(true)", "p i", "pi\n", "a:b@pi", "pi:x"]
)
def test_what_is_not_a_host_is_refused(rest):
    with pytest.raises(ValueError, match="an ssh target is"):
        find(f"ssh://{rest}")


def test_any_command_can_carry_a_worker(voice_model, voices, native_worker):
    relay = f"command:sh -c 'cat | \"$0\" | cat' {shlex.quote(str(native_worker))}"
    with voice_model.on(relay) as model:
        np.testing.assert_array_equal(model.run(voices.X), voice_model.run(voices.X))
        assert find(model.target).command[2] == 'cat | "$0" | cat'
