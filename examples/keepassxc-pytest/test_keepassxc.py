"""The suite of ../keepassxc in Python. Run it with `pytest -n 2`."""

import csv
import re
import subprocess

import pytest

from deskhand import Secret, expect


def test_the_right_password_shows_the_entries(app, vault):
    rows = app.locate("Tree[has=Bank]").table().dicts()
    assert [row["Title"] for row in rows] == vault.cli("ls").splitlines()
    expect(app.locate("Button#Save Database")).to_be_disabled()


def test_a_wrong_password_is_refused(locked, vault):
    locked.locate("Edit#Enter Password").fill("open up")
    locked.locate("Button#Unlock").click()
    expect(locked.locate(role="Text", name=re.compile("Invalid credentials"))).to_be_visible()
    expect(locked.locate("Row[has=Bank]")).not_to_exist()
    with pytest.raises(subprocess.CalledProcessError):
        vault.cli("ls", typed="open up")


@pytest.mark.parametrize(
    ("title", "user"), [("Library", "ada"), ("Smith, Jones & Co.", "o'neil"), ("Магазин", "Größe")]
)
def test_a_new_entry_is_saved(app, vault, title, user):
    app.menu("Entries > New Entry")
    app.locate("Edit#Title").fill(title)
    app.locate("Username:").fill(user)
    app.locate("Button#OK").click()
    expect(app.locate(role="Cell", name=title)).to_exist()
    app.close()
    assert vault.saved(title, "UserName") == user


def test_a_changed_address_is_saved(app, vault):
    app.locate(role="Row").filter(has="Mail").locate(name="bob").click()
    app.menu("Entries > Edit Entry")
    app.locate("Edit#URL").fill("https://mail.example")
    app.locate("Button#OK").click()
    app.close()
    assert vault.saved("Mail", "URL") == "https://mail.example"


def test_a_deleted_entry_goes_to_the_recycle_bin(app, vault):
    app.locate(name="Mail").menu("Delete Entry")
    expect(app.locate("Row[has=Mail]")).not_to_exist()
    app.close()
    assert vault.cli("ls", options=("-R", "-f")).splitlines() == ["Bank", "Recycle Bin/", "Recycle Bin/Mail"]


def test_a_cancelled_entry_is_not_saved(app, vault):
    app.menu("Entries > New Entry")
    app.locate("Edit#Title").fill("Draft")
    app.locate("Button#Cancel").click()
    app.locate("Window#Unsaved Changes").locate("Button#Discard").click()
    app.close()
    assert "Draft" not in vault.cli("ls")


def test_a_search_leaves_the_entries_that_match(app, vault):
    app.locate("Edit#Search").fill("bob")
    expect(app.locate("Cell#Bank")).to_have_count(0)
    expect(app.locate("Cell#Mail")).to_have_count(1)
    assert vault.cli("search", "bob") == "/Mail"


def test_a_generated_password_is_saved_as_it_was_shown(app, vault):
    app.menu("Tools > Password Generator")
    app.locate("Spinner#Password length").fill("32")
    field = app.locate("Pane#Generated password").locate(role="Edit")
    expect(field).to_have_text(re.compile("^.{32}$"))
    generated = field.text()
    app.locate("Button#Close").click()
    app.locate("Row[has=Bank] >> #ann").click()
    app.menu("Entries > Edit Entry")
    app.locate("Edit#Password").fill(Secret(generated))
    app.locate("Button#OK").click()
    app.close()
    assert vault.saved("Bank", "Password") == generated


def test_an_export_holds_every_entry(app, vault, tmp_path):
    app.menu("Database > Export > CSV File")
    app.locate("Button#Yes").click()
    app.locate("Edit#File name:").fill(str(tmp_path / "export.csv"))
    app.locate("Button#Save").click()
    app.close()
    with (tmp_path / "export.csv").open(encoding="utf-8", newline="") as file:
        assert [row["Title"] for row in csv.DictReader(file)] == vault.cli("ls").splitlines()


def test_the_generator_offers_numbers(app):
    app.menu("Tools > Password Generator")
    expect(app.locate("CheckBox#Numbers")).to_be_checked()
    assert app.locate("Group#Character Types").screenshot().startswith(b"\x89PNG")
