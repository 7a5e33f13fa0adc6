"""A vault with two entries for each test, and KeePassXC open on it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from deskhand import Application, Desktop, expect

PASSWORD = "sesame"


@dataclass
class Vault:
    path: Path

    def cli(self, command: str, *arguments: str, options: tuple[str, ...] = (), typed: str = PASSWORD) -> str:
        """What keepassxc-cli prints for the saved file."""
        words = ["keepassxc-cli", command, "--quiet", *options, str(self.path), *arguments]
        return subprocess.run(
            words, input=f"{typed}\n", capture_output=True, check=True, encoding="utf-8"
        ).stdout.rstrip("\n")

    def saved(self, entry: str, attribute: str) -> str:
        return self.cli("show", entry, options=("--show-protected", "--attributes", attribute))


@pytest.fixture
def vault(tmp_path: Path) -> Vault:
    made = Vault(tmp_path / "vault.kdbx")
    made.cli("db-create", options=("--set-password", "--decryption-time", "100"), typed=f"{PASSWORD}\n{PASSWORD}")
    for title, user in [("Bank", "ann"), ("Mail", "bob")]:
        made.cli("add", title, options=("--username", user))
    return made


@pytest.fixture
def locked(desktop: Desktop, vault: Vault, tmp_path: Path) -> Application:
    settings = {"KPXC_CONFIG": tmp_path / "keepassxc.ini", "KPXC_CONFIG_LOCAL": tmp_path / "local.ini"}
    # KeePassXC refuses to close during a save in the background, so it saves on closing only.
    settings["KPXC_CONFIG"].write_text("[General]\nAutoSaveAfterEveryChange=false\nAutoSaveOnExit=true\n")
    return desktop.launch("keepassxc", vault.path, env=settings)


@pytest.fixture
def app(locked: Application) -> Application:
    locked.locate("Edit#Enter Password").fill(PASSWORD)
    locked.locate("Button#Unlock").click()
    expect(locked.locate("Row[has=Bank]")).to_exist()
    locked.arrange(maximize=True)
    return locked
