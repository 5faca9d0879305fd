"""The file of an `OpenWorldClassifier`: a ZIP archive that holds nothing executable."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from msense.files import PathLike, write_atomically
from msense.model import Model
from msense.open_world.learner import Learner

_MEMBERS = "settings.json", "embedding.msense", "learner.state"


def write(path: PathLike, settings: dict[str, Any], embedding: Model, learner: Learner) -> None:
    text = json.dumps(settings, default=lambda array: array.tolist())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        parts = text.encode(), embedding.to_bytes(), learner.to_bytes()
        for name, part in zip(_MEMBERS, parts, strict=True):
            archive.writestr(zipfile.ZipInfo(name), part)
    write_atomically(path, buffer.getvalue())


def read(path: PathLike) -> tuple[Any, Model, Learner]:
    data = io.BytesIO(Path(path).read_bytes())
    try:
        with zipfile.ZipFile(data) as archive:
            settings, embedding, learner = map(archive.read, _MEMBERS)
    except Exception as error:  # zipfile has a dozen kinds for damaged archives
        raise ValueError(f"this is not a whole file of an OpenWorldClassifier: {error}") from None
    return json.loads(settings), Model.from_bytes(embedding), Learner.from_bytes(learner)
