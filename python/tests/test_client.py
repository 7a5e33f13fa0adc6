import asyncio
import json
import os
import pickle
import re
import subprocess
from pathlib import Path

import pytest
from conftest import TIMEOUT

from deskhand import Desktop, Secret, aio, errors, expect


def test_verbs_reach_the_application_and_expectations_wait(desktop, witness):
    pad = desktop.launch(*witness.pad())
    hostile = 'a" >> Button#Crash {{secret:HOME}} [1]'
    assert pad.locate(role="Edit", name="Name").fill(hostile).effect == "confirmed"
    pad.locate("Agree").check()
    pad.locate("Window#Pad").locate(role="Button").filter(name=re.compile('^Sa"?ve$')).click(at=(5, 5))
    witness.await_line(f"saved {hostile}|||True")
    status = pad.locate(role="Text", name=f"Saved {hostile}")
    expect(status).to_have_text(re.compile("^Saved a"))
    expect(status).not_to_have_text(re.compile("^saved"))
    expect(status).to_contain_text("SAVED", ignore_case=True)
    expect(pad.locate("Not saved")).not_to_be_visible()
    expect(pad.locate("Agree")).to_be_checked()
    expect(pad).to_have_title("Pad")
    expect(pad).not_to_have_title("Ledger")
    assert [button.text() for button in pad.locate(role="Button").all()] == ["Save", "Ask", "Crash"]
    assert pad.locate("Nowhere").count() == 0
    assert pad.screenshot().startswith(b"\x89PNG")
    assert [window.title for window in desktop.windows()] == ["Pad"]
    assert desktop.attach("Pad").pid == pad.pid


def test_what_does_not_hold_raises_with_what_was_found(desktop, witness):
    pad = desktop.launch(*witness.pad())
    label = pad.locate("Not saved")
    for unmet in [
        lambda: expect(label).to_have_text("not saved", timeout=0),
        lambda: expect(label).not_to_contain_text("saved", timeout=0),
        lambda: expect(pad).not_to_have_title("Pad", timeout=0),
        lambda: expect(pad.locate("Nowhere")).not_to_have_text("x", timeout=0),
        lambda: expect(pad.locate("Agree")).to_be_checked(timeout=0),
    ]:
        with pytest.raises(AssertionError):
            unmet()
    with pytest.raises(errors.ElementNotFoundError, match="candidate: Button#Save") as raised:
        pad.locate("Button#Sav").click(timeout=300)
    assert pickle.loads(pickle.dumps(raised.value)).candidates[0].name == "Save"
    with pytest.raises(errors.InvalidParameterError):
        label.click(click_count=9)


def test_tables_and_events(desktop, witness):
    stock = desktop.launch(*witness.command("nagging.py"))
    assert stock.locate("Stock").table().dicts() == [{"Part": "Bolt", "Count": "3"}]
    assert stock.sql("SELECT count(*) FROM elements WHERE role = 'HeaderItem'") == [[2]]
    stock.locate("Load").click()
    assert any("Update" in event.change for event in stock.follow_events(after=0))


def test_a_secret_is_typed_and_never_comes_back(desktop, witness):
    pad = desktop.launch(*witness.pad())
    pad.locate("Edit#Name").fill("x" + Secret("hunter2-pass"))
    saved = pad.locate("Save").click()
    witness.await_line("saved xhunter2-pass|||False")
    assert "hunter2" not in f"{saved} {pad.snapshot()} {Secret('hunter2')!r}"


def test_guards_apply(desktop, witness):
    pad = desktop.launch(*witness.pad())
    (Path(os.environ["DESKHAND_HOME"]) / "config.json").write_text('{"settings": {"allowedProcesses": ["mousepad"]}}')
    with pytest.raises(errors.NotAllowedError):
        pad.locate("Save").click()


def test_a_flow_and_a_page(tmp_path):
    (tmp_path / "page.html").write_text("<title>Shop</title><button onclick='this.textContent = \"Sold\"'>Buy</button>")
    address = (tmp_path / "page.html").as_uri()
    with Desktop.for_web(timeout=TIMEOUT) as desktop:
        page = desktop.open_page(address, timeout=TIMEOUT)
        page.locate("Buy").click()
        expect(page).to_have_url(address)
        assert page.eval("document.body.textContent") == "Sold"
        expect(page.locate("text=Sold")).to_be_visible()
        with pytest.raises(AssertionError):
            expect(page.locate("text=Sold")).not_to_be_visible(timeout=0)
        for chained in [lambda: page.locate("css=button").first, lambda: page.locate("Sold").locate("css=b")]:
            with pytest.raises(ValueError, match="cannot be chained"):
                chained()
        assert "hunter22" not in repr(page.eval("(p => ({[p]: {role: p}}))('" + Secret("hunter22") + "')"))
        steps = [{"action": "assert_exists", "selector": "{{word}}", "timeoutMs": 500}]
        reports = [
            desktop.run_flow({"backend": "web", "steps": steps}, variables={"word": it}) for it in ("Sold", "Buy")
        ]
    assert [bool(report) for report in reports] == [True, False]
    assert reports[1].html_path.is_file()


def test_tasks_run_side_by_side_and_a_cancelled_one_stops(witness):
    async def main():
        async with aio.Desktop.private(timeout=TIMEOUT) as desktop:
            pad = await desktop.launch(*witness.pad(), timeout=TIMEOUT)
            waiting = asyncio.create_task(aio.expect(pad.locate("Saved")).to_exist())
            endless = asyncio.create_task(pad.locate("Never").wait())
            await pad.locate("Save").click()
            await waiting
            endless.cancel()
            with pytest.raises(asyncio.CancelledError):
                await endless
            return await pad.locate("Saved").text()

    assert asyncio.run(main()) == "Saved"


def test_the_protocol_names_bad_input_and_goes_on():
    lines = ["nonsense", '{"id": 1, "method": "clik"}', '{"id": 2, "method": "click", "params": {"selectr": 1}}', "[]"]
    served = subprocess.run(
        ["deskhand", "serve", "--no-desktop"], input="\n".join(lines), text=True, capture_output=True, check=True
    )
    greeting, *replies = map(json.loads, served.stdout.splitlines())
    assert greeting["protocolVersion"] == 1
    assert [reply["errorType"] for reply in replies] == ["invalid_parameter"] * 4


def test_no_desktop_is_a_typed_error(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(errors.NoDesktopError), Desktop.current():
        pass


def test_bad_arguments_name_their_cause(desktop):
    with pytest.raises(errors.NoDesktopError, match="No desktop named nope"), Desktop.named("nope"):
        pass
    with pytest.raises(ValueError, match="milliseconds"):
        desktop.windows(timeout=2.5)
    with pytest.raises(TypeError, match="mask"):
        f"{Secret('hunter22')}"
