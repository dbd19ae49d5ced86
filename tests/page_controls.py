"""Helpers that find a page's controls, and the errors beside them."""

from pathlib import Path

from playwright.sync_api import expect


def click_download(page, control):
    with page.expect_download() as download:
        control.click()
    path = Path(download.value.path())
    return path.rename(path.with_name(f"{path.name}-{download.value.suggested_filename}"))


def click_download_link(page, name):
    return click_download(page, page.get_by_role("link", name=name, exact=True))


def get_control(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true")


def get_inline_error(control):
    expect(control).to_have_attribute("aria-invalid", "true")
    return control.locator("xpath=ancestor::*[contains(@class, 'field')][1]").get_by_role("alert")
