"""What a real Jupyter kernel shows."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from traitlets.config import Config

from conftest import ROOT

FOLDER = ROOT / "examples" / "notebooks"


class Recorder(NotebookClient):
    """Also keeps the displays that later ones replace."""

    def process_message(self, msg, cell, cell_index):
        if "display_data" in msg["msg_type"]:
            cell.metadata.setdefault("displayed", []).append(msg["content"]["data"])
        return super().process_message(msg, cell, cell_index)


def execute(notebook, folder):
    config = Config(KernelManager={"transport": "ipc", "ip": str(folder / "k")})
    Recorder(notebook, config=config, resources={"metadata": {"path": folder}}).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_shows_tables_and_plots_without_a_warning(path, emulators, tmp_path_factory):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for cell in execute(notebook, tmp_path_factory.mktemp("notebook")):
        assert [output.text for output in cell.outputs if output.get("name") == "stderr"] == []
        last = cell.source.splitlines()[-1]
        if "plot" in last:
            assert "image/png" in cell.outputs[-1].data
        elif last in ("data", "model", "report", "small.search"):
            assert "<table>" in cell.outputs[-1].data["text/html"]


def test_slow_training_shows_a_bar_that_then_goes(tmp_path_factory):
    sources = (
        "import msense, numpy\nX = numpy.random.default_rng(0).normal(size=(2000, 64))",
        "msense.Summary()(X);",
        "msense.display.notebook._PATIENCE_SECONDS = 0\n"
        "msense.NetworkClassifier([msense.layers.Dense(512)], epochs=200).fit(X, X[:, 0] > 0);",
    )
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    _, quick, slow = execute(notebook, tmp_path_factory.mktemp("notebook"))
    assert quick.outputs == []
    assert '<progress value="0.' in slow.metadata.displayed[0]["text/html"]
    assert all(output.data == {"text/html": ""} for output in slow.outputs)
