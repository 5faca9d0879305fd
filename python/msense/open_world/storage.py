"""The file of an `OpenWorldClassifier`: a ZIP archive that holds nothing executable."""

import io
import json
import zipfile
from typing import Any

from msense.files import PathLike, read_limited, write_atomically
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
    data = read_limited(path, b"PK", 4, "a whole file of an OpenWorldClassifier")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("it has been compressed")  # and could unpack to any size
            settings, embedding, learner = map(archive.read, _MEMBERS)
    except Exception as error:  # zipfile has a dozen kinds for damaged archives
        raise ValueError(f"this is not a whole file of an OpenWorldClassifier: {error}") from None
    return json.loads(settings), Model.from_bytes(embedding), Learner.from_bytes(learner)
