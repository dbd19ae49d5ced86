import numpy  # noqa: F401 - it loads the library to be limited
from threadpoolctl import threadpool_info, threadpool_limits

from sloper.core.threads import limit_blas_threads


def get_blas_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_thread_limit_is_restored_when_last_caller_exits():
    with threadpool_limits(2, "blas"):
        first_limit, second_limit = limit_blas_threads(), limit_blas_threads()
        first_limit.__enter__()
        second_limit.__enter__()
        first_limit.__exit__(None, None, None)
        assert get_blas_thread_counts() == {1}
        second_limit.__exit__(None, None, None)
        assert get_blas_thread_counts() == {2}
