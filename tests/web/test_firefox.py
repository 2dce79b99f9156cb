"""The main paths, in Firefox. Playwright cannot drive a stock Firefox, so Selenium does."""

import shutil

import pytest
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.web.visitor import PATIENCE_MS, SAMPLES

# With no names resolved and no proxy, Firefox reaches only the service's own address.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "ui.prefersReducedMotion": 1,
}
IN_VIEW = "//*[@data-view][not(@hidden)]"


class FirefoxVisitor:
    def __init__(self, driver):
        self.driver = driver
        passing = NoSuchElementException, StaleElementReferenceException
        self.until = WebDriverWait(driver, PATIENCE_MS / 1000, 0.05, passing).until

    def find(self, path, within=IN_VIEW):
        return self.until(lambda driver: driver.find_element("xpath", within + path))

    def click(self, name, within=IN_VIEW):
        named = f"normalize-space()='{name}' or @aria-label='{name}'"
        self.find(
            f"//*[self::button or self::a or self::label or self::input][{named}]", within
        ).click()

    def sees(self, words):
        self.find(f"//*[@aria-label='Result'][contains(., '{words}')]")

    def drag(self, start, end):
        """Drag on the first pad, between places in pixels from its middle."""
        pad = self.find("//*[@role='application']")
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", pad)
        stroke = ActionChains(self.driver).move_to_element_with_offset(pad, *start).click_and_hold()
        stroke.move_to_element_with_offset(pad, *end).release().perform()

    def drawing(self):
        return self.find("//*[@role='application']//*[@class='units']").get_attribute("d")


@pytest.fixture(scope="module")
def firefox():
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    if not (browser and geckodriver):
        pytest.skip("firefox or geckodriver is not on PATH")
    options = FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    for name, value in PREFERENCES.items():
        options.set_preference(name, value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with Firefox(options, FirefoxService(geckodriver)) as driver:
            driver.set_window_size(1440, 1100)
            yield driver


@pytest.fixture
def visitor(firefox, url):
    firefox.switch_to.new_window("tab")
    firefox.get(url)
    return FirefoxVisitor(firefox)


def test_a_network_is_trained_on_the_spirals_a_drawing_and_a_table(visitor):
    visitor.click("On every change")
    visitor.click("Untangle them")
    visitor.sees("SpiralsSeparated")
    visitor.driver.switch_to.frame(visitor.find("//iframe"))
    visitor.find("//*[@id='caption'][contains(., 'Input')]", within="")
    visitor.driver.switch_to.default_content()

    visitor.click("Draw")
    visitor.drag((-100, -80), (100, -80))
    visitor.click("Class 2")
    visitor.drag((-100, 80), (100, 80))
    visitor.click("Run")
    visitor.sees("pointsSeparated")

    visitor.click("Table")
    visitor.find("//input[@type='file']").send_keys(str(SAMPLES / "tables/clean.csv"))
    visitor.find("//label[.='mass']")
    visitor.click("Run")
    visitor.sees("clean.csv, label: kindSeparated")


def test_a_cue_is_damaged_recalled_reloaded_and_deleted(visitor, client):
    visitor.click("Memory", within="//nav")
    for name in ("On every change", "Letters", "By hand", "Start from pattern 2"):
        visitor.click(name)
    whole = visitor.drawing()
    visitor.click("Clear")
    visitor.click("Undo")
    assert visitor.drawing() == whole
    visitor.drag((-110, -110), (-105, -105))
    damaged = visitor.drawing()
    visitor.click("Run")
    visitor.sees("From B: Exact")

    def frame():
        return visitor.driver.execute_script("return document.querySelector('canvas').toDataURL()")

    first = frame()
    visitor.find("//input[@aria-label='Frame']").send_keys(Keys.END)
    assert frame() != first

    visitor.driver.refresh()
    visitor.sees("From B: Exact")
    assert visitor.drawing() == damaged != whole
    job = next(client.jobs())
    visitor.click("History", within="//nav")
    visitor.click("Delete", within=f"//*[@data-job='{job.id}'][contains(., 'Recalled')]")
    visitor.click("Delete for good", within="//dialog")
    visitor.until(lambda _: job.id not in [each.id for each in client.jobs()])
