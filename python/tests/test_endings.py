"""However a program ends, no process is left and no key is down."""

import signal
import subprocess
import sys
import threading

import pytest
from conftest import TIMEOUT, eventually, is_running, keys_down

from deskhand import Desktop, errors

TYPIST = f"""
import signal, sys
from deskhand import Desktop

# A shell's background job inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
with Desktop.current(end_launched=True, timeout={TIMEOUT}) as desktop:
    pad = desktop.launch(*sys.argv[1:], timeout={TIMEOUT})
    print(pad.pid, desktop._server.process.pid, flush=True)
    try:
        pad.locate("Edit#Notes").type("A" * 500_000)
    except KeyboardInterrupt:
        pad.locate("Edit#Name").fill("on")
        pad.locate("Save").click()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_program_that_is_interrupted_or_killed_while_it_types(desktop, witness, ending):
    command = [sys.executable, "-c", TYPIST, *witness.pad()]
    with subprocess.Popen(command, env=desktop.environment(), stdout=subprocess.PIPE, text=True) as typist:
        pids = typist.stdout.readline().split()
        witness.await_line("key A")
        typist.send_signal(ending)
    assert typist.returncode == (0 if ending == signal.SIGINT else -ending)
    assert any(line.startswith("saved on|") for line in witness.lines()) == (ending == signal.SIGINT)
    eventually(lambda: not any(map(is_running, pids)))
    assert keys_down(desktop) == ""


def test_a_server_that_dies_fails_its_calls_and_takes_its_desktop_along(witness):
    with Desktop.private(timeout=TIMEOUT) as desktop:
        pad = desktop.launch(*witness.pad(), timeout=TIMEOUT)
        threading.Thread(target=lambda: (witness.await_line("key A"), desktop._server.process.kill())).start()
        with pytest.raises(errors.InternalError, match="deskhand has ended"):
            pad.locate("Edit#Notes").type("A" * 500_000)
        with pytest.raises(errors.InternalError):
            pad.snapshot()
        eventually(lambda: not is_running(pad.pid))
