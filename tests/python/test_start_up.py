"""What a fresh process imports."""

import subprocess
import sys

import msense


def test_loading_and_predicting_import_nothing_heavy(voice_pipeline, tmp_path):
    msense.convert(voice_pipeline).save(tmp_path / "a.msense")
    script = """import sys, numpy, msense
msense.load(sys.argv[1]).predict(numpy.ones((1, 800)))
print({'sklearn', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules))"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "a.msense"], text=True
    )
    assert output.strip() == "set()"


def test_predicting_from_sound_imports_nothing_heavy(voice_pipeline, voice_index, tmp_path):
    msense.convert(voice_pipeline).save(tmp_path / "a.msense")
    script = "import sys, msense.cli; msense.cli.main(sys.argv[1:]); print(*sys.modules)"
    arguments = "predict", tmp_path / "a.msense", voice_index.parent / "calm" / "0.wav"
    words = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()
    assert words[1] == "calm"
    assert not {"pandas", "scipy", "sklearn", "msense.targets"} & set(words)


def test_subpackages_need_no_import_of_their_own():
    script = "import msense; msense.data.read_pieces, msense.targets.find, msense.planning.App"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not hasattr(msense, "no.such")
