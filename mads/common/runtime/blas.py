"""Keep BLAS to one thread where the matrices are small."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_blas_thread() -> AbstractContextManager[object]:
    """For many products or solves of small matrices, where BLAS threads mostly wait for each other.

    The limit holds for the whole process, and for the libraries loaded so far. Finding those takes milliseconds, so
    put this around a loop and not inside it.
    """
    return threadpool_limits(limits=1, user_api="blas")
