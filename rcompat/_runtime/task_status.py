"""The layout of a task's status array, through which a kernel receives Ctrl-C and reports its progress.

A kernel returns soon after `task_status[STOP]` becomes nonzero, and counts completed steps in `task_status[DONE]`. In
a loop without calls LLVM may read the flag only once, so a kernel reads it between calls.
"""

STOP, DONE = 0, 1
