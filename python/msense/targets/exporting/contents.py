"""The files of an exported project. No text of the user's goes into any that is compiled."""

import json
import shlex
import textwrap
from collections.abc import Collection, Iterable
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from msense import _native as native
from msense.settings import positive
from msense.targets import firmware, toolchain
from msense.targets.catalog import Target
from msense.targets.exporting.answers import SelfTest, known_answers
from msense.targets.exporting.library import kind_symbols, library_for

if TYPE_CHECKING:
    from msense.model import Model

Files = dict[str, str]  # text, by path within the project

_TEMPLATES = Path(__file__).parent / "templates"


def _fill(name: str, **values: object) -> str:
    text = (_TEMPLATES / f"{name}.in").read_text(encoding="utf-8")
    return Template(text).substitute(values) if values else text


def _listed(items: Iterable[str]) -> str:
    line = " ".join(f"{item}," for item in items)
    return textwrap.fill(
        line, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )


def _byte_lines(data: bytes) -> str:
    lines = (data[first : first + 24] for first in range(0, len(data), 24))
    return "\n".join("    " + ",".join(map(str, line)) + "," for line in lines)


def _exactly(value: float) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}F"


def _kinds_of(model: "Model") -> list[str]:
    return sorted({stage.kind for stage in model.stages})


def _may_be_packed(model: "Model", index: int) -> bool:
    """A form describes only the first of a recurrent layer's two matrices."""
    form = native.model_form(model.handle, index)
    plain = form.structure == native.FULL and form.coding == native.FLOAT32
    return not plain or model.stages[index].kind in ("recurrent", "stepping")


def _library(model: "Model") -> Files:
    packed = any(_may_be_packed(model, index) for index in range(len(model.stages)))
    library = library_for(_kinds_of(model), () if packed else ("multiply_packed",))
    return {f"msense/{name}": text for name, text in library.items()}


def _kind_list(kinds: Collection[str]) -> str:
    symbols = [kind_symbols()[kind] for kind in kinds]
    declarations = "".join(f"extern const msense_stage_kind {symbol};\n" for symbol in symbols)
    pointers = _listed([*(f"&{symbol}" for symbol in symbols), "NULL"])
    return f"{declarations}\nstatic const msense_stage_kind *const kinds[] = {{\n{pointers}\n}};"


def _config(model: "Model", longest_clip: float | None) -> Any:
    config = native.stream_defaults(model.rate)
    if longest_clip is not None:
        config.longest_clip = round(positive("longest_clip", longest_clip) * (model.rate or 1))
    shortest = max(0 if output.window else output.shortest for output in model.outputs.values())
    if config.longest_clip < shortest:
        needed = f"{shortest / model.rate:g} s" if model.rate else f"{shortest} rows"
        raise ValueError(f"longest_clip must be at least {needed}, or this model gives no result")
    return config


def _model_files(model: "Model", config: Any) -> Files:
    def data_size(*lanes: int) -> int:
        return int(max(native.stream_data_size(model.handle, config, count) for count in lanes))

    header = _fill(
        "model.h",
        width=model.width,
        rate=f"{model.rate!r}F",
        audio=int(model.audio),
        step_rows=config.step_rows,
        longest_clip=config.longest_clip,
        outputs=len(model.outputs),
    )
    source = _fill(
        "model.c",
        kinds=_kind_list(_kinds_of(model)),
        stages=len(model.stages),
        x86=data_size(4, 8, 16),
        four=data_size(4),
        two=data_size(2),
        one=data_size(1),
        bytes=_byte_lines(model.to_bytes()),
    )
    return {"model.h": header, "model.c": source}


def _self_test(test: SelfTest) -> str:
    answers = [answer for level in test.answers for answer in level]
    values = [value for answer in answers for value in answer.last_row]
    return _fill(
        "self_test.c",
        rows=test.rows,
        features=test.features,
        checksums=", ".join(f"{checksum:#010x}" for checksum in test.checksums),
        levels=", ".join(map(_exactly, test.levels)),
        counts=", ".join(str(answer.rows) for answer in answers),
        values=_listed(map(_exactly, values or [0])),
    )


def _board_files(target: Target) -> Files:
    board = firmware.board_of(target)
    sources = toolchain.board_sources(board)
    paths = [*sources, *sources[0].parent.glob("*.h")]
    return {f"board/{path.name}": path.read_text(encoding="utf-8") for path in paths} | {
        "board/main.c": _fill("board_main.c"),
        "board/board.ld": toolchain.linker_script(board, target.ram, target.flash),
    }


def _readme(model: "Model", target: Target | None) -> str:
    def shown(output: Any) -> str:  # as JSON, so that a label cannot end the block of code
        labels = None if output.classes is None else output.classes.tolist()
        return "    " + json.dumps({"name": output.name, "labels": labels})

    text = _fill(
        "README.md",
        samples="16-bit PCM" if model.audio else "float32",
        rows=f"{model.width} to a row" + (f", at {model.rate:g} Hz" if model.rate else ""),
        stages=", ".join(stage.kind for stage in model.stages),
        outputs="\n".join(map(shown, model.outputs.values())),
    )
    if not target:
        return text
    board = firmware.board_of(target)
    build = ["zig", "cc", *toolchain.COMMON_FLAGS, *board.flags, "-T", "board/board.ld"]
    commands = (
        f"{shlex.join(build)} board/*.c model.c self_test.c msense/*.c -o firmware.elf",
        f"{shlex.join(board.emulator)} firmware.elf < samples.raw",
    )
    wrapped = (
        textwrap.wrap(c, 90, break_long_words=False, break_on_hyphens=False) for c in commands
    )
    return text + _fill("README_board.md", commands="\n".join(" \\\n  ".join(c) for c in wrapped))


def project_files(model: "Model", target: Target | None, longest_clip: float | None) -> Files:
    config = _config(model, longest_clip)
    return {
        **_library(model),
        **_model_files(model, config),
        **(_board_files(target) if target else {}),
        "self_test.c": _self_test(known_answers(model, config)),
        "main.c": _fill("main.c"),
        "CMakeLists.txt": _fill("CMakeLists.txt"),
        "README.md": _readme(model, target),
    }


def least_files(model: "Model") -> Files:
    """Of the least firmware that can run the model, without the model itself."""
    return _library(model) | {"least.c": _fill("least.c", kinds=_kind_list(_kinds_of(model)))}
