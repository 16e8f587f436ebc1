"""The one way that every implementation is timed."""

import time

MIN_SECONDS, MIN_RUN_COUNT, MAX_SECONDS = 0.5, 3, 4.0

# The same rule, for R.
R_TIMING_FUNCTION = f"""
measure_best_time <- function(run) {{
  times <- c()
  while (sum(times) < {MIN_SECONDS} || (length(times) < {MIN_RUN_COUNT} && sum(times) < {MAX_SECONDS})) {{
    start <- Sys.time()
    value <- run()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }}
  c(min(times), as.matrix(value))
}}
"""


def measure_best_time(run):
    """The shortest wall time of several runs, and the last run's value."""
    times = []
    while sum(times) < MIN_SECONDS or (len(times) < MIN_RUN_COUNT and sum(times) < MAX_SECONDS):
        start = time.perf_counter()
        value = run()
        times.append(time.perf_counter() - start)
    return min(times), value
