"""Handling the signals that stop a program, so that no file is left half written."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

# What Ctrl-C sends, what `kill` and batch systems send, and what a terminal sends as it closes.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SIGNAL_STATUS = 128  # a shell adds this to the number of the signal that ended a program


@contextmanager
def _install_handler(handler: Callable[[int], None], numbers: Iterable[int]) -> Iterator[None]:
    """Handle these signals with `handler` in the block. One that is ignored stays so."""
    previous_handlers = {}
    for number in numbers:
        if signal.getsignal(number) not in (signal.SIG_IGN, None):
            previous_handlers[number] = signal.signal(number, lambda got, _frame: handler(got))
    try:
        yield
    finally:
        for number, previous_handler in previous_handlers.items():
            signal.signal(number, previous_handler)


@contextmanager
def defer_signals() -> Iterator[None]:
    """Deliver any of STOP_SIGNALS only when the block ends. Other threads never receive them."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    try:
        with _install_handler(received.append, STOP_SIGNALS if is_main_thread else ()):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Make each of STOP_SIGNALS raise an exception in the block, so that cleanup code runs.

    If a library discards that exception, it is raised again when the block ends. This is for the
    main thread of a program.
    """
    received: list[int] = []

    def raise_exit(number: int) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(SIGNAL_STATUS + number)

    with _install_handler(raise_exit, STOP_SIGNALS):
        yield
    if received:
        raise_exit(received[0])
