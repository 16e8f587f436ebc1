import tracemalloc


def measure_peak_bytes(call):
    """The most memory that NumPy and Python hold at once during a call, once a first call has loaded what it needs."""
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
