"""Finding the functions, tables and macros at the top level of one of the library's C files."""

import re
from dataclasses import dataclass

_COMMENT = r"/\*.*?\*/"
_LITERAL = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_DIRECTIVE = r"^\#(?:\\\n|[^\n])*"
_TOKEN = re.compile(
    rf"{_COMMENT}|{_LITERAL}|{_DIRECTIVE}|\n(?=\n)|[{{}};]", re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    code: str  # without comments
    start: int  # of its text in the file, with the comment above it
    end: int
    is_macro: bool = False


def without_comments(text: str) -> str:
    return re.sub(f"{_COMMENT}|({_LITERAL})", r"\1", text, flags=re.DOTALL)


def names_in(code: str) -> set[str]:
    """Its identifiers, apart from the members of structs."""
    return set(re.findall(r"(?<![\w.])(?<!->)[A-Za-z_]\w*", re.sub(_LITERAL, "", code)))


def _name_defined(code: str) -> str | None:
    """For a function with its body, or a variable with its value."""
    head = re.sub(r"__attribute__\(\(.*?\)\)", "", code.partition("{")[0]).strip()
    if "{" not in code or re.match(r"typedef|enum \w*$|enum$", head):
        return None
    match = re.search(r"(\w+)(?:\[.*\])* =" if "=" in head else r"(\w+)\(", head)
    return match[1] if match else None


def definitions(text: str) -> list[Definition]:
    found = []
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth > 0 or token[0][0] in "/\"'":
            continue
        code = without_comments(text[start : token.end()])
        if token[0] == "}" and not re.match(r"[^{=]*\)\s*\{", code):
            continue  # a type or a table, which a semicolon ends
        if macro := re.match(r"#define (\w+)", token[0]):
            found.append(Definition(macro[1], code, start, token.end(), is_macro=True))
        elif token[0] in "};" and (name := _name_defined(code)):
            found.append(Definition(name, code, start, token.end()))
        start = token.end()
    return found
