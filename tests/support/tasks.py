"""A task for worker processes, which import it by name."""

import ctypes
import itertools


def obey(job):
    if job.content == b"crash":
        ctypes.string_at(0)
    if job.content == b"stall":
        sum(itertools.repeat(0))  # never returns to the interpreter, like a stuck parser
    if job.content == b"raise":
        raise KeyError("unforeseen")
    print("noise on standard output")
    return job.content
