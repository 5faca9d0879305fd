"""Progress on standard error: bars in a terminal or a notebook, and plain lines elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


@contextmanager
def step(
    title: str, total: int | None = None, *, shown: bool = True
) -> Iterator[Callable[[], None]]:
    """Shows a piece of work while it runs. Call the result once for each of its `total` parts."""
    console = Console(stderr=True, quiet=not shown)
    live = shown and (console.is_terminal or console.is_jupyter)
    if not live:
        console.print(title, markup=False, highlight=False)
        yield lambda: None
        return
    text = TextColumn("{task.description}", markup=False)
    columns = (text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
