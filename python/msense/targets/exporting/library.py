"""The part of the C library that some kinds of stage need, as one flat folder.

A kind's file also holds the code that builds it, and the table of kernels names them all, so a
linker could drop neither without flags that a firmware project may lack. Here the sources are cut
instead: what cannot be reached from the kinds and the calls that run a model is left out.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from msense.targets import toolchain
from msense.targets.exporting.definitions import Definition, definitions, names_in

_PUBLIC_CALLS = re.compile(r"\b(msense_\w+)\(")
_PUBLIC_HEADERS = "msense/model.h", "msense/stream.h"
_HEADERS = "model/stream.h", "kernels/cores.h"  # that the generated files include
_NEEDS_AN_ALLOCATOR = {"msense_model_load"}

_INCLUDE = re.compile(r'^#include "(.+)".*\n', re.MULTILINE)
_TABLE = "kernels/bodies.h"
_BODIES = "kernels/body/"

# Each file in these is one processor's version of a kernel, which the preprocessor chooses.
_FLOAT_VARIANTS = "kernels/isa/"
_INT8_VARIANTS = "kernels/int8/"


@cache
def _sources() -> dict[str, str]:
    """By the path that #include gives."""
    library, public = toolchain.SOURCES / "libmsense", toolchain.SOURCES / "include"
    paths = {
        library: [*toolchain.library_sources(), *library.rglob("*.h")],
        public: public.rglob("*.h"),
    }
    texts = {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for root, found in paths.items()
        for path in found
    }
    training = r"(?s)#ifndef MSENSE_INFERENCE_ONLY\n.*?#endif\n"
    return dict(sorted(texts.items())) | {_TABLE: re.sub(training, "", texts[_TABLE])}


@cache
def _definitions(path: str) -> list[Definition]:
    return [] if path == _TABLE else definitions(_sources()[path])


def _scope(path: str, name: str) -> str:
    """Where a name means one thing: the library, the bodies of the kernels, or its own file."""
    if name.lower().startswith("msense_"):
        return ""
    return _BODIES if path.startswith(_BODIES) else path


@cache
def kind_symbols() -> dict[str, str]:
    """The descriptor of each kind of stage, by the kind's name."""
    descriptor = re.compile(r'(?s)\s*const msense_stage_kind \w+ =.*\.name = "(.+?)"')
    return {
        match[1]: definition.name
        for path in _sources()
        for definition in _definitions(path)
        if (match := descriptor.match(definition.code))
    }


def is_front_end(kind: str) -> bool:
    """Whether it gives the same bits on every processor."""
    paths = (path for path in _sources() if path.startswith(("signal/", "features/")))
    return any(d.name == kind_symbols()[kind] for path in paths for d in _definitions(path))


def _reach(roots: Collection[str], unused_kernels: Collection[str]) -> dict[str, set[Definition]]:
    """The definitions that the roots lead to, by file."""
    index = defaultdict(list)
    for path in _sources():
        for definition in _definitions(path):
            index[_scope(path, definition.name), definition.name].append((path, definition))
    reached = defaultdict[str, set[Definition]](set)
    wanted = {("", name) for name in roots}
    while wanted:
        for path, definition in index.pop(wanted.pop(), ()):
            reached[path].add(definition)
            wanted |= {(_scope(path, name), name) for name in names_in(definition.code)}
            kernels = re.findall(r"(?:kernels|_kernels)(?:->|\.)(\w+)", definition.code)
            wanted |= {(_BODIES, name) for name in kernels if name not in unused_kernels}
    return dict(reached)


def _cut(path: str, kept: Collection[Definition]) -> str:
    text = _sources()[path]
    for definition in reversed(_definitions(path)):
        if definition not in kept and not definition.is_macro:
            text = text[: definition.start] + text[definition.end :]
    return re.sub(r"\n{3,}", "\n\n", text).rstrip() + "\n"


def _table(reached: dict[str, set[Definition]]) -> str:
    kernels = {d.name for path, found in reached.items() if path.startswith(_BODIES) for d in found}
    entry = re.compile(r"^ +\.(\w+) = .*\b\1\b.*,\n", re.MULTILINE)
    text = entry.sub(lambda line: line[0] * (line[1] in kernels), _sources()[_TABLE])
    bodies = sorted(path for path in reached if path.startswith(_BODIES))
    head, *_, tail = _INCLUDE.split(text)
    return head + "".join(f'#include "{path}"\n' for path in bodies) + tail


def flat_name(path: str) -> str:
    return path.replace(posixpath.sep, "_")


def library_for(kinds: Collection[str], unused_kernels: Collection[str]) -> dict[str, str]:
    """The text of each file, for kinds given by name. They must not call the unused kernels."""
    sources = _sources()
    calls = {call for header in _PUBLIC_HEADERS for call in _PUBLIC_CALLS.findall(sources[header])}
    reached = _reach(
        calls - _NEEDS_AN_ALLOCATOR | {kind_symbols()[kind] for kind in kinds}, unused_kernels
    )
    has_int8 = any(path.startswith(_INT8_VARIANTS) for path in reached)
    variants = (_FLOAT_VARIANTS, _INT8_VARIANTS) if has_int8 else (_FLOAT_VARIANTS,)

    files: dict[str, str] = {}
    wanted = {p for p in sources if p.endswith(".c") and (p in reached or p.startswith(variants))}
    wanted |= set(_HEADERS)
    while wanted:
        path = wanted.pop()
        if path == _TABLE:
            files[path] = _table(reached)
        elif path.startswith(_BODIES) or (path.endswith(".c") and not path.startswith(variants)):
            files[path] = _cut(path, reached.get(path, ()))
        else:
            files[path] = sources[path]
        wanted |= set(_INCLUDE.findall(files[path])) - files.keys()
    return {
        flat_name(path): _INCLUDE.sub(lambda line: f'#include "{flat_name(line[1])}"\n', text)
        for path, text in sorted(files.items())
    }
