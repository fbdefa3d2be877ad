"""Run `clonegraph ARGS...`, signalling itself on entering the Nth distinct function of the store.

Usage: doomed_writer.py SIGNAL N ARGS... If it survives, it prints how many it entered.
"""

import atexit
import os
import signal
import sys
import threading

from clonegraph.frontend.cli import main

# A suite that a shell runs in the background ignores Ctrl-C, and so would this process.
signal.signal(signal.SIGINT, signal.default_int_handler)
number, fatal = int(sys.argv.pop(1)), int(sys.argv.pop(1))
entered = set()


def trace(frame, event, _):
    code = frame.f_code
    is_function = code.co_name.isidentifier() and code.co_name.islower()
    if is_function and "/_store/" in code.co_filename and code not in entered:
        entered.add(code)
        if len(entered) == fatal:
            os.kill(os.getpid(), number)


atexit.register(lambda: print(len(entered)))
threading.settrace(trace)
sys.settrace(trace)
main()
