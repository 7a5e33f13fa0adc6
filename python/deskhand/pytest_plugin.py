"""The fixture `desktop`, a report for each test that fails, and flow files as tests."""

import os
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import DeskhandError, Desktop, ExpectationError

DESKTOP = pytest.StashKey[Desktop]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("deskhand").addoption
    add("--deskhand-watch", action="store_true", help="Use your own desktop, instead of a private one for each test.")
    add("--deskhand-timeout", type=int, metavar="MS", help="How long each call may wait. Default: 5000.")
    add("--deskhand-report-dir", metavar="FOLDER", help="Where reports go. Default: deskhand's state folder.")
    pictures = ["auto", "all", "failures", "none"]
    add("--deskhand-pictures", choices=pictures, default="auto", help="Which steps a report pictures.")
    add("--deskhand-flows", action="store_true", help="Collect flow files as tests.")
    add("--deskhand-var", action="append", default=[], metavar="NAME=VALUE", help="A variable for those flows.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("deskhand_flows"):
        from ._pytest_flows import FlowFiles

        config.pluginmanager.register(FlowFiles(config))


def open_desktop(config: pytest.Config) -> Desktop:
    """Private on Linux. Elsewhere, and when it is watched, the user's own."""
    timeout: int | None = config.getoption("deskhand_timeout")
    if sys.platform == "linux" and not config.getoption("deskhand_watch"):
        return Desktop.private(timeout=timeout)
    if int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")) > 1:
        pytest.fail("Workers cannot share one desktop: each would take the others' keys. Leave out -n.", pytrace=False)
    return Desktop.current(timeout=timeout, end_launched=True)


def report_folder(config: pytest.Config) -> Path | None:
    folder: str | None = config.getoption("deskhand_report_dir")
    return None if folder is None else config.invocation_params.dir / folder


@pytest.fixture
def desktop(request: pytest.FixtureRequest) -> Iterator[Desktop]:
    """A desktop for this test alone. What the test launches ends with it, and a crash of that fails the test."""
    config = request.config
    with open_desktop(config) as opened:
        opened.begin_report(
            request.node.name, folder=report_folder(config), pictures=config.getoption("deskhand_pictures")
        )
        request.node.stash[DESKTOP] = opened
        yield opened
        if DESKTOP in request.node.stash:
            del request.node.stash[DESKTOP]
            opened.end_report()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report: pytest.TestReport = (yield).get_result()
    if not report.failed or DESKTOP not in item.stash:
        return
    opened, error = item.stash[DESKTOP], call.excinfo.value if call.excinfo else None
    del item.stash[DESKTOP]
    cause = error.error if isinstance(error, ExpectationError) else error
    try:
        if isinstance(cause, DeskhandError):
            page = opened.end_report(cause.message, error_type=cause.error_type)
        else:
            page = opened.end_report(call.excinfo.exconly() if call.excinfo else "The test has failed.")
    except DeskhandError as unsaved:
        report.sections.append(("deskhand", f"There is no report. {unsaved}"))
        return
    report.sections.append(("deskhand", f"Report: {page}"))
    item.user_properties.append(("deskhand_report", str(page)))
