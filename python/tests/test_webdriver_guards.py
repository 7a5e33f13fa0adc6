"""Who may use the WebDriver server, and how much of it."""

import http.client
import json
import os
import subprocess

import pytest
import tomllib
from conftest import webdriver_server

SECRET = "0123456789abcdef"


def ask(server, path="/status", body=None, **headers):
    connection = http.client.HTTPConnection(server.url.split("/")[2])
    connection.request(
        "GET" if body is None else "POST", path, body, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    reply = connection.getresponse()
    return reply.status, json.load(reply)["value"]


def test_a_web_page_is_refused():
    with webdriver_server() as server:
        assert ask(server)[1]["ready"]
        assert ask(server, "/wd/hub/status")[0] == 200
        for headers in [{"Origin": "null"}, {"Host": "shop.example"}, {"Content_Type": "text/plain"}]:
            assert ask(server, "/session", "{}", **headers)[0] == 403


def test_a_secret_starts_every_path():
    environment = {**os.environ, "DESKHAND_WEBDRIVER_SECRET": SECRET}
    with webdriver_server(env=environment) as server:
        assert SECRET not in server.url
        statuses = [ask(server, f"{prefix}/status")[0] for prefix in ["", f"/{SECRET[:-1]}", f"/{SECRET}"]]
        assert statuses == [403, 403, 200]
    command = ["deskhand", "webdriver", "--print-config", "grid", "--headless", "--max-sessions", "3"]
    relay = tomllib.loads(subprocess.check_output(command, env=environment, text=True))["relay"]
    assert (relay["url"], relay["configs"][0]) == (f"http://127.0.0.1:4723/{SECRET}", "3")


def test_another_address_needs_a_secret():
    ran = subprocess.run(["deskhand", "webdriver", "--host", "0.0.0.0"], capture_output=True, text=True, check=False)
    assert ran.returncode != 0
    assert "DESKHAND_WEBDRIVER_SECRET" in ran.stderr


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("[", "invalid argument"),
        ('{"desiredCapabilities": {}}', "invalid argument"),
        ('{"capabilities": {"alwaysMatch": {"platformName": "mac"}}}', "session not created"),
        ('{"capabilities": {"alwaysMatch": {"appium:app": "Root", "appium:prerun": {}}}}', "session not created"),
    ],
)
def test_a_bad_request_for_a_session(body, error):
    with webdriver_server() as server:
        assert ask(server, "/session", body)[1]["error"] == error


def test_sessions_and_searches_have_limits():
    root = json.dumps({"capabilities": {"alwaysMatch": {"appium:app": "Root"}}})
    with webdriver_server("--headless", "--max-sessions", 1) as server:
        session = "/session/" + ask(server, "/session", root)[1]["sessionId"]
        assert ask(server, "/session", root)[1]["error"] == "session not created"
        assert not ask(server)[1]["ready"]
        deep = json.dumps({"using": "xpath", "value": "(" * 100_000})
        assert ask(server, f"{session}/element", deep)[1]["error"] == "invalid selector"
        assert ask(server, f"{session}/url")[1]["error"] == "unsupported operation"
        assert ask(server, "/session/0/title")[1]["error"] == "invalid session id"
