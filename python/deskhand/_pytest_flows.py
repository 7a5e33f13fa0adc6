"""`pytest --deskhand-flows`: each flow, and each row of its data, as a test."""

import json
import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ._server import find_program
from .pytest_plugin import open_desktop, report_folder


class FlowFiles:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    @cached_property
    def files(self) -> dict[Path, dict[str, Any]]:
        """What `deskhand validate` says of each flow. It leaves out included files and files of data."""
        start = self.config.invocation_params.dir
        paths = [start / argument.split("::")[0] for argument in self.config.args]
        paths = [it for it in paths if it.suffix == ".json" or (it.is_dir() and next(it.rglob("*.json"), None))]
        variables = [f"--var={pair}" for pair in self.config.getoption("deskhand_var")]
        if not paths:
            return {}
        command = [find_program(), "validate", "--json", *variables, "--", *map(str, paths)]
        verdict = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        if "files" not in verdict:
            raise pytest.UsageError(f"{verdict['errorMessage']} {verdict.get('hint', '')}")
        return {Path(file["path"]).resolve(): file for file in verdict["files"]}

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "FlowFile | None":
        verdict = self.files.get(file_path.resolve()) if file_path.suffix == ".json" else None
        return None if verdict is None else FlowFile.from_parent(parent, path=file_path, verdict=verdict)


class FlowFile(pytest.File):
    def __init__(self, *, verdict: dict[str, Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.verdict = verdict

    def collect(self) -> Iterator["FlowTest"]:
        errors = [fault for fault in self.verdict["faults"] if fault["severity"] == "error"]
        if errors:
            lines = (f"{self.path}:{it['line']}:{it['column']}: {it['message']} {it['hint']}" for it in errors)
            raise self.CollectError("\n".join(lines))
        for test in self.verdict["tests"]:
            item = FlowTest.from_parent(self, name=test["testName"], row=test["row"])
            item.extra_keyword_matches.update(test["tags"])
            if test["skipReason"] is not None:
                item.add_marker(pytest.mark.skip(reason=test["skipReason"]))
            yield item


class FlowTest(pytest.Item):
    def __init__(self, *, row: int | None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.row = row

    def runtest(self) -> None:
        variables = dict(pair.split("=", 1) for pair in self.config.getoption("deskhand_var"))
        with open_desktop(self.config) as desktop:
            report = desktop.run_flow(
                self.path, variables=variables, row=self.row, report_dir=report_folder(self.config)
            )
        if not report:
            self.user_properties.append(("deskhand_report", str(report.html_path)))
            pytest.fail(f"{report.text}\nReport: {report.html_path}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
