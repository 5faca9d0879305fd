"""Runs the snippets of every page, in order, in a folder with the files that the manual names.

`python` blocks share their page's variables. `sh` blocks and the `$` lines of `console` blocks go
to bash. A block in any other language names a file, as in "```c app.c", for a later one to build.
"""

import os
import re
import runpy
import subprocess
import sysconfig
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
import soundfile
from sklearn.pipeline import make_pipeline

import msense
from conftest import ROOT
from msense.cli import main

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
BLOCK = re.compile(r"^ *```(\w*) ?(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PROSE = ("", "text")

# Commands that install, or that work in the checkout. tests/packaging runs those for users.
NOT_RUN = re.compile(r"(pip|apt|--) ?install|tests/|\.ci/|benchmarks|examples/|docs/|--toolchain")

# In place of what would leave this machine, or needs a microphone.
STAND_INS = {"ssh": 'eval exec "${@: -1}"', "arecord": "head -c 96000 /dev/urandom"}


def snippets(page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        language, file, code = block.groups()
        if language == "console":
            language, code = "sh", "\n".join(re.findall(r"^ *\$ (.*)", code, re.MULTILINE))
        if language not in PROSE and not (language == "sh" and NOT_RUN.search(code)):
            yield text.count("\n", 0, block.start(3)), language, file, dedent(code)


@pytest.fixture(scope="module")
def activity_model():
    rng = np.random.default_rng(0)
    clips = rng.normal(size=(20, 100, 3)) * np.repeat([0.1, 1], 10)[:, None, None]
    pipeline = make_pipeline(msense.Motion(50, "basic"), msense.DNNClassifier((16,)))
    return msense.convert(pipeline.fit(clips, np.repeat(["sit", "walk"], 10))).windowed(2)


@pytest.fixture
def readers_files(
    voices, voice_index, voice_pipeline, activity_model, rng, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(tmp_path_factory.mktemp("reader"))
    Path("recordings").symlink_to(voice_index.parent)
    soundfile.write("a.wav", voices.X[0], voices.rate)
    soundfile.write("b.flac", voices.X[2], voices.rate)
    soundfile.write("a.raw", voices.X[0], voices.rate, "PCM_16")
    msense.convert(voice_pipeline).save("emotion.msense")
    walk = np.column_stack([np.arange(500) / 50, rng.normal(size=(500, 3))])
    np.savetxt("walk.csv", walk, "%.3f", ",", header="time_s,x,y,z", comments="")
    activity_model.save("activity.msense")


@pytest.fixture
def readers_tools(installed_library, java_bindings, emulators, tmp_path_factory, monkeypatch):
    tools = tmp_path_factory.mktemp("tools")
    for name, script in STAND_INS.items():
        (tools / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{sysconfig.get_path('scripts')}", prepend=os.pathsep)
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(installed_library))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(installed_library / "lib" / "pkgconfig"))
    for name, value in java_bindings.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("page", [p for p in PAGES if any(snippets(p))], ids=lambda p: p.stem)
@pytest.mark.usefixtures("readers_files", "readers_tools")
def test_the_snippets_run(page):
    variables = {"__name__": "__main__"}
    for line, language, file, code in snippets(page):
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), variables)
        elif language == "sh":
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
        else:
            assert file, f"{page.name}:{line} must name a file, for a later block to use"
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_manual_lists_every_page_header_and_command(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = re.findall(r"(?m)^ {4}(\w+)", capsys.readouterr().out)
    assert "doctor" in commands
    lists = {
        "README.md": [f"(docs/{page.name})" for page in ROOT.glob("docs/*.md")],
        "docs/c.md": [f"`{header.name}`" for header in ROOT.glob("include/msense/*.h")],
        "docs/compare.md": [f"| `msense {command}" for command in commands],
    }
    for page, entries in lists.items():
        text = (ROOT / page).read_text()
        assert [entry for entry in entries if entry not in text] == [], page


def test_the_references_hold_every_public_name(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["reference.py", tmp_path])
    runpy.run_path(ROOT / "docs" / "reference.py", run_name="__main__")
    python, c = (tmp_path / "python.md").read_text(), (tmp_path / "c.md").read_text()
    for name in set(msense.__all__) - {"__version__"}:
        assert f"# msense.{name}\n" in python
    assert "## msense.targets.WorkerError\n" in python
    assert ".predict_proba(X, output=None, *, rate=None)\n    The probability of each" in python
    for header in (ROOT / "include").rglob("*.h"):
        assert set(re.findall(r"msense_\w+", header.read_text())) <= set(re.findall(r"\w+", c))
