import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TIMEOUT, is_running


@pytest.fixture
def run(pytester):
    return lambda *options: pytester.runpytest_subprocess(
        f"--deskhand-timeout={TIMEOUT}", "--deskhand-report-dir=reports", *options
    )


def test_only_what_fails_leaves_a_report_and_nothing_leaves_a_process(pytester, run, witness):
    pytester.makepyfile(f"""
        import pytest
        from deskhand import expect

        @pytest.fixture
        def pad(desktop):
            pad = desktop.launch(*{witness.pad()!r}, timeout={TIMEOUT})
            with open("pids", "a") as pids:
                print(pad.pid, file=pids)
            return pad

        @pytest.fixture
        def broken(pad):
            raise RuntimeError("no luck")

        def test_passes(pad):
            pad.locate("Save").click()

        def test_fails(pad):
            pad.locate("Edit#Password").fill("hunter2-pass")
            expect(pad.locate("Button#Sav")).to_exist(timeout=300)

        def test_never_starts(broken):
            pass

        def test_crashes(pad):
            import os
            pad.snapshot()
            os.kill(pad.pid, 11)
            while os.path.exists(f"/proc/{{pad.pid}}/fd/1"):
                pass
    """)
    result = run()
    result.assert_outcomes(passed=2, failed=1, errors=2)
    assert not any(map(is_running, (pytester.path / "pids").read_text().split()))
    reports = {
        path.parent.name.split("_2")[0]: json.loads(path.read_bytes())
        for path in pytester.path.glob("reports/*/report.json")
    }
    assert {name: it["errorType"] for name, it in reports.items()} == {
        "test_fails": "element_not_found",
        "test_never_starts": "not_applied",
        "test_crashes": "app_crashed",
    }
    steps = reports["test_fails"]["steps"]
    assert [step["action"] for step in steps] == ["launch", "fill", "assert"]
    assert steps[2]["candidates"] and Path(steps[2]["picture"]["path"]).is_file()
    assert "hunter2" not in json.dumps(reports)
    result.stdout.fnmatch_lines(["Report: *test_fails_*report.html"])


def test_flows_are_tests_only_when_asked_for(pytester, run):
    exits = [{"action": "exec", "program": "sh", "args": ["-c", "exit {{status}}"]}]
    flows = {
        "rows": {
            "tags": ["smoke"],
            "data": [{"status": 0}, {"status": 1}],
            "steps": [{"action": "include", "path": "shared.json"}],
        },
        "shared": exits,
        "later": {"skip": "Not yet", "steps": exits},
    }
    pytester.makefile(".json", **{name: json.dumps(flow) for name, flow in flows.items()})
    run().assert_outcomes()
    assert not (pytester.path / "reports").exists()
    result = run("--deskhand-flows")
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["*ended with status 1*"])


def test_a_saved_exploration_runs_as_a_test(pytester, run, witness, monkeypatch):
    program, *arguments = witness.pad()
    steps = [
        {"action": "launch", "program": program, "args": arguments, "timeoutMs": TIMEOUT},
        {"action": "fill", "selector": "Edit#Name", "text": 'Ada "\\'},
        {"action": "fill", "selector": "Edit#Password", "text": "{{secret:PIN}}"},
        {"action": "press", "keys": "End", "repeat": 2, "selector": "Edit#Notes"},
        {"action": "scroll", "direction": "down", "selector": "Edit#Notes", "amount": 1},
        {"action": "click", "selector": "Save", "with": "Shift", "at": "5,5"},
        {"action": "assert_window", "contains": "Pad"},
        {"action": "assert_text", "selector": "Edit#Name", "contains": "ada"},
    ]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    save = {"name": "save_flow", "arguments": {"flow": json.dumps({"steps": steps}), "path": "test_pad.py"}}
    with subprocess.Popen(["deskhand", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": save},
        ]:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline()) if "id" in message else {}
        assert not reply["result"].get("isError"), reply
    monkeypatch.setenv("PIN", "4711")
    run("test_pad.py").assert_outcomes(passed=1)
    assert 'saved Ada "\\|4711||False' in witness.lines()


def examples_in(page, marker):
    text = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    examples = [it for it in re.findall("```python\n(.*?)```", text, re.DOTALL) if marker in it]
    assert examples
    return examples


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_whole_programs_run(page, tmp_path):
    for program in examples_in(page, "Desktop.private()"):
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_manuals_first_tests_pass_and_save_their_notes(pytester, run):
    [readme], [guide] = (examples_in(page, "def test_") for page in ["README.md", "docs/writing-tests.md"])
    pytester.makepyfile(test_readme=readme, test_guide=guide)
    run().assert_outcomes(passed=2)
    assert {path.read_text() for path in pytester.path.rglob("note.txt")} == {"Buy milk"}
