"""Progress: bars in a notebook or a terminal, and plain lines on standard error elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from msense import runtime
from msense.display import notebook


@contextmanager
def step(
    title: str, total: int | None = None, *, shown: bool = True
) -> Iterator[Callable[[], None]]:
    """Shows a piece of work while it runs. Call the result once for each of its `total` parts."""
    if notebook.is_running():
        # The library's calls inside it get no bars of their own.
        with closing(notebook.Bar(title)) as bar, runtime.reporting_to(lambda done: None):
            parts = count(1)
            if shown:
                bar.show(0 if total else None)
            yield lambda: bar(next(parts) / total) if shown and total else None
        return
    console = Console(stderr=True, quiet=not shown, force_jupyter=False)
    if not (shown and console.is_terminal):
        console.print(title, markup=False, highlight=False)
        yield lambda: None
        return
    text = TextColumn("{task.description}", markup=False)
    columns = (text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
