"""Writes the C and Python references into a folder, from the headers and the docstrings."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import msense

INCLUDE = Path(__file__).parents[1] / "include"
BOILERPLATE = re.compile(
    r"^(#(ifndef|include|endif|define \w+_H$)|MSENSE_\w+_DECLARATIONS$).*\n", re.M
)


def c_reference() -> Iterator[str]:
    yield "# C reference"
    for header in [INCLUDE / "msense.h", *sorted(INCLUDE.glob("msense/*.h"))]:
        opening, rest = header.read_text().removeprefix("/* ").split("*/", 1)
        yield f"## {header.relative_to(INCLUDE)}"
        yield re.sub(r"^ \* ?", "", opening, flags=re.M).strip()
        if code := re.sub(r"\n{3,}", "\n\n", BOILERPLATE.sub("", rest)).strip():
            yield f"```c\n{code}\n```"


def is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("msense")


def entry(name: str, thing: Any) -> str:
    """As Python shows help: the call, and its docstring under it."""
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = inspect.signature(thing).parameters.values()
        shown = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        name += str(inspect.Signature(shown))
    return "\n    ".join([name, *inspect.cleandoc(thing.__doc__ or "").splitlines()])


def module_reference(module: Any) -> Iterator[str]:
    public = getattr(module, "__all__", None) or [
        name
        for name, thing in vars(module).items()
        if name[0] != "_" and getattr(thing, "__module__", None) == module.__name__
    ]
    for name in public:
        thing = getattr(module, name)
        if module is not msense and name in msense.__all__ and thing is getattr(msense, name):
            continue
        if is_ours(thing) and (inspect.isclass(thing) or inspect.isfunction(thing)):
            members = [
                entry(f".{key}", member)
                for key, member in inspect.getmembers(thing)
                if key[0] != "_" and is_ours(getattr(member, "fget", member))
            ]
            text = "\n\n".join([entry(name, thing), *members])
            yield f"## {module.__name__}.{name}\n\n```text\n{text}\n```"


def python_reference() -> Iterator[str]:
    """Of the top level, and of what its modules and packages have beyond that."""
    parts = [
        import_module(f"msense.{part.name}")
        for part in pkgutil.iter_modules(msense.__path__)
        if part.name in msense.__all__ or (part.ispkg and part.name != "cli")
    ]
    for module in [msense, *parts]:
        if entries := list(module_reference(module)):
            yield f"# {module.__name__}\n\n{inspect.getdoc(module)}"
            yield from entries


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "c.md").write_text("\n\n".join(c_reference()) + "\n")
    (folder / "python.md").write_text("\n\n".join(python_reference()) + "\n")
