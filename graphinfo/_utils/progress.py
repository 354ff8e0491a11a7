"""Progress bars: shown after two seconds, in terminals and notebooks, and silent in pipes."""

import multiprocessing
import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2.0


def progress(
    description: str, items: Iterable[Any] | None = None, total: float | None = None
) -> tqdm:
    """Return a bar to iterate over, or to use as a context manager and `update`."""
    # A notebook's stderr is no terminal, yet it redraws a line as one does.
    visible = "ipykernel" in type(sys.stderr).__module__ or (sys.stderr and sys.stderr.isatty())
    is_worker = (
        multiprocessing.parent_process()
        or threading.current_thread() is not threading.main_thread()
    )
    return tqdm(
        items,
        desc=description,
        total=total,
        delay=DELAY_SECONDS,
        leave=False,
        disable=bool(is_worker or not visible),
    )
