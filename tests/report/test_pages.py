"""The HTML reports in a real browser. These need Chromium and the playwright package."""

import shutil

import pytest

LOGIT = ["logit", "--param", "eps=0.140625"]
PAGES = {
    "compare": ["compare", *LOGIT, "--release", "2023-12,2024-03", "--shape", "64,64"],
    "ops": ["compare", "log", "prod", "rand", "--shape", "64,64"],
    "explain": ["explain", *LOGIT, "--release", "2023-12", "--shape", "64,64"],
    "sweep": ["sweep", "log", "--release", "2023-12"],
}

LABELS_OUTSIDE_THEIR_CHART = """() => [...document.querySelectorAll('svg text, svg .mark, svg .line')].filter(part => {
  const inner = part.getBoundingClientRect(), outer = part.closest('svg').getBoundingClientRect();
  return inner.width > 0 && (inner.left < outer.left - 2 || inner.right > outer.right + 2 ||
                             inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2);
}).map(part => part.outerHTML)"""

LABELS_THAT_OVERLAP = """() => [...document.querySelectorAll('svg')].flatMap(svg => {
  const texts = [...svg.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
  return texts.flatMap(([name, a], i) => texts.slice(0, i).filter(([, b]) =>
    a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom
  ).map(([other]) => [name, other]));
})"""

COLOURS = """() => [...document.querySelectorAll('td, h2, .note, svg text')].map(part => {
  const style = getComputedStyle(part);
  return [part.closest('svg') ? style.fill : style.color, getComputedStyle(document.body).backgroundColor];
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, sfpusim):
    """Runs a command with --html and opens its page. Nothing may be fetched, and the browser may not complain."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    path = sfpusim.folder / "page.html"
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_page(*command):
        sfpusim(*command, "--html", path)
        page.goto(path.as_uri())
        assert page.locator("script, img, link, iframe").count() == 0
        return page

    yield open_page
    page.close()
    assert set(events) == {path.as_uri()}


def luminance(colour):
    red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in colour[4:-1].split(","))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_readable_in_light_and_dark_and_on_a_phone(show, name):
    page = show(*PAGES[name])
    assert page.locator("svg").count() >= 2
    assert page.evaluate(LABELS_OUTSIDE_THEIR_CHART) == []
    assert page.evaluate(LABELS_THAT_OVERLAP) == []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for pair in set(map(tuple, page.evaluate(COLOURS))):
            text, background = map(luminance, pair)
            assert (background > text) == (scheme == "light")
            assert (max(text, background) + 0.05) / (min(text, background) + 0.05) >= 4.5
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_logit_story_is_on_the_first_screen(show):
    page = show(*PAGES["compare"])
    first = page.locator("section").first
    assert "2023-12 fails, and 2024-03 passes" in first.inner_text()
    assert "formula" in first.inner_text()
    assert "Blackhole is the fastest" in first.inner_text()
    runs = page.locator("section").nth(1)
    assert (runs.locator(".fail").count(), runs.locator(".pass, .caution").count()) == (3, 3)
    box = runs.bounding_box()
    assert box["y"] + box["height"] <= 900
    legend = page.locator("figure", has_text="Result against input").locator(".legend").inner_text()
    assert all(chip in legend for chip in ("grayskull", "wormhole", "blackhole"))
    for title in ("Largest error", "Where the accuracy", "ULP histogram", "Accuracy against cycles", "Special values"):
        assert page.get_by_text(title).first.is_visible()


def test_a_page_of_several_ops_hides_no_column_and_charts_no_single_number(show):
    page = show("compare", "matmul", "sum", "logit", "prod", "rand", "--shape", "64,64")
    page.set_viewport_size({"width": 1200, "height": 900})
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(s => s.scrollWidth <= s.clientWidth)")
    assert "this project's own kernel" in page.locator("section").first.inner_text()
    total = page.locator("section", has=page.get_by_role("heading", name="sum", exact=True)).inner_text()
    assert ("Exact" in total, "ULP histogram" in total) == (True, False)


@pytest.mark.parametrize("command", ["compare", "explain", "sweep"])
def test_users_text_stays_text(show, sfpusim, command):
    name = "<img src=x>&amp;\"'<script>é.op"
    (sfpusim.folder / name).write_text('op f(x)\n  note "<iframe>"\n  return log(x)\nreturn f(x)\n')
    page = show(command, name)
    assert name in page.locator("h1").inner_text()
    assert name in page.title()
    assert "<iframe>" in page.locator("main").inner_text()


def test_size_does_not_follow_the_tensor(sfpusim):
    sizes = []
    for shape in ("64,64", "1024,512"):
        sfpusim("compare", "log", "--shape", shape, "--html", "page.html")
        sizes.append((sfpusim.folder / "page.html").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0] < 2_000_000
