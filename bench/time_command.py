"""Prints a command's seconds, CPU seconds and peak KiB.

Usage: time_command.py OUTPUT_FILE COMMAND...

A child's peak memory starts from its parent's, so the parent has to be this small.
"""

import os
import sys
import time

if __name__ == "__main__":
    redirect = (os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    started = time.perf_counter()
    child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=[redirect])
    _, status, usage = os.wait4(child, 0)
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
    sys.exit(os.waitstatus_to_exitcode(status))
