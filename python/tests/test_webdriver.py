"""Other people's WebDriver clients, unchanged, against real applications."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from appium import webdriver as appium
from appium.options.common import AppiumOptions
from appium.webdriver.common.appiumby import AppiumBy
from conftest import TIMEOUT, eventually, is_running, keys_down, launching, selenium_session, webdriver_server
from selenium.common import exceptions
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By


@pytest.fixture
def url():
    with webdriver_server("--headless") as server:
        yield server.url


def pid_of(driver):
    return driver.find_element(By.XPATH, "/*").get_attribute("ProcessId")


def test_selenium_fills_a_gtk_form_and_answers_its_dialog(url, witness):
    with selenium_session(url, launching(witness.pad())) as driver:
        driver.implicitly_wait(TIMEOUT / 1000)
        assert driver.title == "Pad"
        name = driver.find_element(By.NAME, "Name")
        name.send_keys("old")
        name.clear()
        name.send_keys('<Ü> & "x', Keys.BACKSPACE, Keys.TAB, "hunter22")
        assert name.text == '<Ü> & "'
        source = driver.page_source
        assert "hunter22" not in source
        assert ElementTree.fromstring(source).find(".//Edit[@Name='Name']").get("Value") == '<Ü> & "'
        agree = driver.find_element(By.XPATH, "//CheckBox[starts-with(@Name, 'Agr')]")
        assert (agree.is_selected(), agree.is_displayed(), agree.tag_name) == (False, True, "ControlType.CheckBox")
        agree.click()
        assert agree.get_attribute("Toggle.ToggleState") == "1"
        driver.find_element(By.NAME, "Save").click()
        witness.await_line('saved <Ü> & "|hunter22||True')

        main = driver.current_window_handle
        driver.find_element("-deskhand", "Button#Ask").click()
        yes = driver.find_element(By.NAME, "Yes")
        (dialog,) = set(driver.window_handles) - {main}
        driver.switch_to.window(dialog)
        assert driver.title == "Question"
        yes.click()
        witness.await_line("answered")
        driver.switch_to.window(main)
        with pytest.raises(exceptions.StaleElementReferenceException):
            yes.click()
        assert driver.get_screenshot_as_png().startswith(b"\x89PNG")
        pid, report = pid_of(driver), Path(driver.capabilities["deskhand:report"])
    assert not is_running(pid)
    assert "Ask" in report.read_text()


def test_appium_operates_qt(url, witness):
    options = AppiumOptions().load_capabilities(launching(witness.command("controls_qt.py")))
    with appium.Remote(url, options=options) as driver:
        driver.find_element(AppiumBy.XPATH, "//Edit[@Name='Name']").send_keys("é")
        driver.find_element(AppiumBy.CLASS_NAME, "[check box | Agree]").click()
        driver.find_element(AppiumBy.TAG_NAME, "Slider").send_keys("40")
        count = driver.find_element(AppiumBy.TAG_NAME, "Spinner")
        count.clear()
        count.send_keys("7")
        colour = driver.find_element(AppiumBy.TAG_NAME, "ComboBox")
        driver.execute_script("deskhand: select", {"selector": colour, "options": ["Blue"]})
        driver.execute_script("deskhand: menu", {"path": "View > Zoom > Larger"})
        driver.execute_script("windows: click", {"elementId": driver.find_element(AppiumBy.NAME, "Save").id})
        driver.find_element(AppiumBy.NAME, "Option 40").click()
        witness.await_line("Option 40")
        assert (
            ", ".join(witness.lines()) == "name é, agree True, volume 40, count 7, colour Blue, larger, save, Option 40"
        )
        driver.set_clipboard_text("Ü")
        assert driver.get_clipboard_text() == "Ü"
        driver.set_window_size(720, 660)
        assert driver.get_window_size() == {"width": 720, "height": 660}

        assert driver.find_elements(AppiumBy.ACCESSIBILITY_ID, "nothing") == []
        for error, command in [
            (exceptions.NoSuchElementException, lambda: driver.find_element(AppiumBy.NAME, "Nothing")),
            (exceptions.InvalidSelectorException, lambda: driver.find_element(AppiumBy.XPATH, "//Button[")),
            (exceptions.NoSuchWindowException, lambda: driver.switch_to.window("0x1")),
            (exceptions.WebDriverException, lambda: driver.execute_script("return 1")),
        ]:
            with pytest.raises(error):
                command()


@pytest.mark.parametrize(
    ("script", "last"), [(["typing_pad.py", "Pad", "100"], "saved Ada|||True"), (["controls_qt.py"], "save")]
)
def test_webdriverio(url, witness, script, last):
    capabilities = json.dumps(launching(witness.command(*script)))
    client = Path(__file__).with_name("webdriverio.js")
    subprocess.run(["node", client, url, capabilities], check=True)
    assert last in witness.lines()


def test_actions_move_click_scroll_and_type(url, witness):
    with selenium_session(url, launching(witness.command("input_log.py", "Log"))) as driver:
        pad, window = driver.find_element(By.NAME, "Lower half"), driver.get_window_rect()
        x, y = (window[axis] + pad.rect[axis] + pad.rect[side] // 2 for axis, side in [("x", "width"), ("y", "height")])
        chain = ActionChains(driver).move_to_element_with_offset(pad, 10, -5).context_click().double_click(pad)
        chain.key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).send_keys("Ж", Keys.ENTER).perform()
        witness.await_line("text Ж")
        here = f"1 at {x},{y}"
        assert witness.lines()[:4] == [
            f"press 3 at {x + 10},{y - 5}",
            f"press {here}",
            f"press {here}",
            f"double {here}",
        ]
        assert "key ctrl+a" in witness.lines()
        driver.execute_script("windows: scroll", {"elementId": pad.id, "deltaY": 1, "modifierKeys": "ctrl"})
        witness.await_line("wheel ctrl+up")
        with pytest.raises(exceptions.MoveTargetOutOfBoundsException):
            ActionChains(driver).move_by_offset(50_000, 0).perform()


@pytest.mark.parametrize("ending", ["release", "quit", "idle", "stop", "terminate"])
def test_held_keys_are_released(desktop, witness, ending):
    with webdriver_server(env=desktop.environment()) as server:
        idle = {"appium:newCommandTimeout": 10 if ending == "idle" else 0}
        driver = selenium_session(server.url, launching(witness.pad()) | idle)
        pid = pid_of(driver)
        ActionChains(driver).key_down(Keys.SHIFT).perform()
        assert keys_down(desktop) != ""
        endings = {
            "release": ActionChains(driver).reset_actions,
            "quit": driver.quit,
            "idle": lambda: None,
            "stop": lambda: subprocess.run(["deskhand", "stop"], env=desktop.environment(), check=True),
            "terminate": server.terminate,
        }
        endings[ending]()
        eventually(lambda: keys_down(desktop) == "")
        eventually(lambda: is_running(pid) == (ending in ["release", "stop"]))
