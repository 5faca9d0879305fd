"""Tables and progress bars in a Jupyter notebook. Names from the data always stay text."""

import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

_PATIENCE_SECONDS = 0.5


def without_math(html: str) -> str:
    """Or Jupyter would typeset what lies between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def table(rows: Sequence[Mapping[str, object]], notes: Iterable[str], title: str = "") -> str:
    """HTML, with a column for each key of the rows."""

    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    head = line("th", rows[0] if rows else ())
    body = "".join(line("td", row.values()) for row in rows)
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    heading = f"<b>{escape(title)}</b>" if title else ""
    return without_math(
        f"{heading}<table><thead>{head}</thead><tbody>{body}</tbody></table><ul>{items}</ul>"
    )


def is_running() -> bool:
    """Whether this thread runs a notebook's cell."""
    ipython = sys.modules.get("IPython")
    return (
        ipython is not None
        and hasattr(ipython.get_ipython(), "kernel")
        and threading.current_thread() is threading.main_thread()
    )


class Bar:
    """Call it with the share that is done. It appears once work is slow, and goes when it does."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._shown: Any = None

    def __call__(self, done: float) -> None:
        if time.monotonic() >= self._due:
            self.show(done)

    def show(self, done: float | None) -> None:
        """Now. None is for work of an unknown length."""
        value = "" if done is None else f' value="{done:.3f}"'
        html = without_math(f"<progress{value}></progress> {escape(self._title)}")
        if self._shown is None:
            self._shown = sys.modules["IPython.display"].display(
                {"text/html": html}, raw=True, display_id=True
            )
        else:
            self._shown.update({"text/html": html}, raw=True)
        self._due = time.monotonic() + _PATIENCE_SECONDS / 5

    def close(self) -> None:
        if self._shown is not None:
            self._shown.update({"text/html": ""}, raw=True)
            self._shown = None

    __del__ = close
