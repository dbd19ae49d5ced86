import pytest

import sloper

ROSTER_CSV = "id,sex,height (cm),weight (kg),chest (cm)\nA1,F,168,62,\nB2,M,181,,104\nC3,M,18.1,80,\n"
FILE_NAMES = {
    "SURVEY_ID": "people.csv",
    "CHART_ID": "chart.json",
    "ROSTER_ID": "roster.csv",
    "ORDER_ID": "order.csv",
    "PATTERN_ID": "pattern.json",
}


@pytest.fixture(scope="session")
def input_paths(tmp_path_factory, shirt_study):
    """A small file of each kind, keyed by the placeholder for its id in the API's examples."""
    directory = tmp_path_factory.mktemp("inputs")
    paths = {placeholder: directory / name for placeholder, name in FILE_NAMES.items()}
    sloper.save(sloper.sample_people(people=300, sex="male", seed=4), paths["SURVEY_ID"])
    sloper.save(shirt_study.chart, paths["CHART_ID"])
    sloper.save(sloper.draft("leggings", sloper.estimate_body(sex="female", stature=165)), paths["PATTERN_ID"])
    paths["ROSTER_ID"].write_text(ROSTER_CSV)
    paths["ORDER_ID"].write_text(f"size,quantity\n{shirt_study.chart.names[0]},10\n")
    return paths


@pytest.fixture(scope="session")
def file_ids(server, input_paths):
    """The id of each of `input_paths` on the shared server."""
    return {placeholder: server.upload_file(path) for placeholder, path in input_paths.items()}


@pytest.fixture
def load_page(browser, server):
    """Open a server's page. Fail if it logs an error, sends a request to another host, or puts a query in its URL."""
    from playwright.sync_api import expect

    violations = []

    def load_page(path, width=1300, server=server, allowed_statuses=()):
        def check_console_message(message):
            if message.type == "error" and not any(f"status of {code}" in message.text for code in allowed_statuses):
                violations.append(message.text)

        def check_request(request):
            if not request.url.startswith((server.url, "blob:")):
                violations.append(request.url)

        def check_navigation(frame):
            if "?" in frame.url:
                violations.append(frame.url)

        context = browser.new_context(viewport={"width": width, "height": 850})
        context.set_default_timeout(90_000)
        context.on("weberror", lambda error: violations.append(error.error))
        context.on("console", check_console_message)
        context.on("request", check_request)
        page = context.new_page()
        page.on("framenavigated", check_navigation)
        page.goto(server.url + path)
        return page

    expect.set_options(timeout=90_000)
    yield load_page
    assert violations == []
