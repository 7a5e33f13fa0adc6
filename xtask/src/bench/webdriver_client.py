"""Prints the nanoseconds of the same search of Orders, by XPath and by selector, in turns.

Arguments: deskhand, the browser's process id, and how many searches to make.
"""

import http.client
import json
import subprocess
import sys
import time
from typing import Any

binary, pid, searches = sys.argv[1:]
with subprocess.Popen([binary, "webdriver", "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
    try:
        assert server.stdout is not None
        connection = http.client.HTTPConnection(json.loads(server.stdout.readline())["url"].removeprefix("http://"))

        def post(path: str, **body: object) -> Any:
            connection.request("POST", path, json.dumps(body).encode())
            return json.load(connection.getresponse())["value"]

        wanted = {"appium:app": pid, "timeouts": {"implicit": 30_000}}
        find = f"/session/{post('/session', capabilities={'alwaysMatch': wanted})['sessionId']}/elements"
        for _ in range(int(searches)):
            started = time.perf_counter_ns()
            by_xpath = post(find, using="xpath", value="//Button[@Name='Buy 499']")
            between = time.perf_counter_ns()
            by_selector = post(find, using="-deskhand", value="Button#Buy 499")
            print(between - started, time.perf_counter_ns() - between)
            assert by_xpath == by_selector and len(by_xpath) == 1, (by_xpath, by_selector)
    finally:
        server.terminate()
