"""Threads and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy  # noqa: F401  (the controller sees only the libraries that are already loaded)
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

_get_controller = cache(ThreadpoolController)
show_progress = partial(tqdm, delay=2, leave=False)  # shown once the work has taken 2 s


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread within the block.

    The matrices are small: threads gain nothing, and cost tenfold when a core is busy.
    """
    with _get_controller().limit(limits=1, user_api="blas"):
        yield
