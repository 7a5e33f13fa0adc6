import contextlib
import itertools
import json
import subprocess
import time
from pathlib import Path

import pytest
from selenium.webdriver import Remote
from selenium.webdriver.common.options import ArgOptions
from selenium.webdriver.remote.client_config import ClientConfig

pytest_plugins = ["pytester"]

FIXTURES = Path(__file__).parents[2] / "crates/deskhand/tests/fixtures"
# Debian's own, which has the bindings of GTK.
PYTHON = "/usr/bin/python3"
TIMEOUT = 90_000


def eventually(probe):
    deadline = time.monotonic() + TIMEOUT / 1000
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never came"
        time.sleep(0.02)
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def keys_down(desktop):
    command = [PYTHON, FIXTURES / "keys_down.py"]
    return subprocess.run(command, env=desktop.environment(), capture_output=True, text=True, check=True).stdout.strip()


class Witness:
    """Starts fixtures with their logs in a folder."""

    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count()

    def command(self, script, *arguments):
        self.log = self.folder / f"{next(self.numbers)}.log"
        return ["env", f"FIXTURE_LOG={self.log}", PYTHON, str(FIXTURES / script), *arguments]

    def pad(self):
        return self.command("typing_pad.py", "Pad", "100")

    def lines(self):
        return self.log.read_text().splitlines() if self.log.exists() else []

    def await_line(self, line):
        eventually(lambda: line in self.lines())


@pytest.fixture
def witness(tmp_path):
    return Witness(tmp_path)


@pytest.fixture(autouse=True)
def _own_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DESKHAND_HOME", str(tmp_path_factory.mktemp("state")))


@contextlib.contextmanager
def webdriver_server(*options, env=None):
    """Gives the process, with its address as `url`."""
    command = ["deskhand", "webdriver", "--port", "0", "--json", "--timeout", str(TIMEOUT), *map(str, options)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.url = json.loads(server.stdout.readline())["url"]
            yield server
        finally:
            server.terminate()


def launching(command):
    """The capabilities of a session that runs `command`."""
    return {"platformName": "linux", "appium:app": command[0], "appium:appArguments": command[1:]}


def selenium_session(url, capabilities):
    options = ArgOptions()
    for name, value in capabilities.items():
        options.set_capability(name, value)
    return Remote(url, options=options, client_config=ClientConfig(url, timeout=TIMEOUT // 1000))
