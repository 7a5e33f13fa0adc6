"""Prints the nanoseconds of the same call, made by the client and as a bare line of the protocol, in turns.

Arguments: the application's process id, and how many calls to make.
"""

import json
import os
import subprocess
import sys
import time

from deskhand import Desktop

pid, calls = map(int, sys.argv[1:])
request = json.dumps({"id": 1, "method": "find", "pid": pid, "params": {"selector": "Window#*"}}).encode() + b"\n"
command = [os.environ["DESKHAND_BINARY"], "serve"]
with Desktop.current() as desktop, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bare:
    assert bare.stdin is not None and bare.stdout is not None
    window = desktop.attach(pid).locate("Window#*")
    bare.stdout.readline()
    for _ in range(calls):
        started = time.perf_counter_ns()
        window.find()
        between = time.perf_counter_ns()
        os.write(bare.stdin.fileno(), request)
        reply = bare.stdout.readline()
        print(between - started, time.perf_counter_ns() - between)
        assert json.loads(reply)["success"]
