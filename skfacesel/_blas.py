"""Hold BLAS to one thread while the library's own workers run."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401 (loads numpy's and SciPy's BLAS, for the search below)
from threadpoolctl import ThreadpoolController

# Searched for at import, before any worker starts: the search holds the system loader's lock while
# it runs Python code, and deadlocks if another thread imports an extension module meanwhile.
_libraries = ThreadpoolController().select(user_api="blas")
_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, and restore its setting when the last caller leaves.

    The setting belongs to the process, so plain ``threadpool_limits`` blocks that overlap in
    different threads would restore each other's limit instead of the user's.
    """
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_libraries.limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
