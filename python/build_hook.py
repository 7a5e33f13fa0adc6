"""Puts the deskhand program into the wheel: the one that DESKHAND_WHEEL_BINARY names, or else a new build."""

import json
import os
import platform
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = ["build", "--release", "--locked", "--package", "deskhand", "--bin", "deskhand"]


class ProgramHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        program = Path(os.environ.get("DESKHAND_WHEEL_BINARY") or build(self.root))
        build_data["shared_scripts"][str(program)] = program.name
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag(program)}")
        if notices := os.environ.get("DESKHAND_WHEEL_NOTICES"):
            build_data["extra_metadata"][notices] = Path(notices).name


def build(root: str) -> str:
    cargo = shutil.which("cargo")
    if cargo is None:
        raise SystemExit("Building deskhand needs Rust, and cargo is not on the PATH. Install Rust, or use a wheel.")
    command = [cargo, *BUILD, "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return str([path for line in messages if (path := json.loads(line).get("executable"))][-1])


def platform_tag(program: Path) -> str:
    if program.suffix == ".exe" and os.name != "nt":
        return "win_amd64"
    # The program needs a C library as new as the one that it was built with.
    library, version = platform.libc_ver()
    if library == "glibc":
        return f"manylinux_{version.replace('.', '_')}_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
