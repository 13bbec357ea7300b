import re
from datetime import timedelta

import pytest
from report import filling, story

from weibo_mood.stages.report.build import write_report
from weibo_mood.warehouse.store import Warehouse

HOSTILE = "</pre></script><img src=x onerror=\"alert(1)\"><script>alert('{{7*7}}')</script>$\\x$"


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any request, dialog or error that the page causes."""
    pages, trouble = [], []

    def opened(result, width=1100, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        page.route(re.compile("^http"), lambda route: route.abort())
        page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda found: trouble.append(found))
        page.goto(result.path.as_uri())
        return page

    opened.trouble = trouble
    yield opened
    for page in pages:
        page.close()
    assert trouble == []


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    boxes = page.eval_on_selector_all(
        "svg text", "all => all.map(t => t.getBoundingClientRect()).filter(box => box.width)"
    )
    assert min(box["height"] for box in boxes) >= 9
    assert all(box["left"] >= 0 and box["right"] <= page.viewport_size["width"] for box in boxes)


@pytest.mark.parametrize("width", [320, 390, 700, 1400])
def test_it_fits_the_screen_with_legible_charts(visit, metro_report, topics_report, width):
    for result in (metro_report, topics_report):
        page = visit(result, width)
        assert_fits(page)
        assert page.locator(".chart:visible").count() == page.locator("figure").count() >= 2


def test_tooltips_answer_the_mouse_the_keyboard_and_a_finger(visit, metro_report):
    page = visit(metro_report)
    chart = page.locator("#timeline-chart .chart:visible")
    chart.scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # Scrolling hides the tooltip.
    chart.locator("span").nth(4).hover()
    assert page.inner_text("#tip") == "7 Mar 2025\nCrawl incomplete\nNo texts"
    chart.press("ArrowRight")
    assert re.match(r"8 Mar 2025\n\d+ texts\nangry \d+\.\d%", page.inner_text("#tip"))

    phone = visit(metro_report, 390, has_touch=True)
    phone.locator("#shares-chart .chart:visible").scroll_into_view_if_needed()
    phone.wait_for_timeout(100)
    phone.locator("#shares-chart span:visible").first.tap()
    assert re.match(r"angry \d+\.\d%\n95% interval", phone.inner_text("#tip"))
    box = phone.locator("#tip").bounding_box()
    assert 0 <= box["x"] <= 390 - box["width"]


def test_every_quote_is_a_stored_row_with_its_link(visit, metro, metro_report):
    with Warehouse(metro).connect() as connection:
        stored = connection.sql("SELECT id, text, link FROM texts").fetchall()
        [(most_liked,)] = connection.sql(
            "SELECT arg_max(id, likes) FROM texts WHERE dataset = '地铁新线'"
        ).fetchall()
    quotes = visit(metro_report).eval_on_selector_all(
        "blockquote",
        "all => all.map(q => [q.dataset.id, q.querySelector('p').textContent, "
        "q.querySelector('a').href])",
    )
    assert len(quotes) >= 30
    assert set(map(tuple, quotes)) <= set(stored)
    assert most_liked in [quote[0] for quote in quotes]


def test_users_text_stays_text_everywhere(visit, workspace, train, tmp_path):
    names = {"happy": HOSTILE, "angry": "=1+1", "sad": "很长的标签\x07" * 30}
    scorer = train([(text, names.get(mood, "0")) for text, mood in story.training_rows(300)])
    links = ["javascript:alert(1)", "data:text/html,x", 'http://x.example/"onfocus="alert(1)']
    rows = [
        row
        | {"id": f"{n}{HOSTILE}", "text": HOSTILE + row["text"], "link": links[n % 3]}
        | {"dataset": [f"'{HOSTILE}", "😀" + "很长的话题" * 30][n % 2]}
        for n, row in enumerate(story.posts(scale=0.4))
    ]
    filling.store(workspace, rows)
    window = story.FIRST_DAY, story.FIRST_DAY + timedelta(days=1), HOSTILE
    filling.record_windows(workspace, rows[0]["dataset"], [window])
    result = write_report(workspace, scorer, figures=tmp_path / "figures")

    page = visit(result, 360)
    assert_fits(page)
    assert (page.locator("script").count(), page.locator("img, [onerror], [onfocus]").count()) == (
        1,
        0,
    )
    assert all(text.startswith(HOSTILE) for text in page.locator("blockquote p").all_inner_texts())
    assert set(page.eval_on_selector_all("a", "all => all.map(a => a.protocol)")) == {"http:"}
    assert "'=1+1" in (tmp_path / "figures" / "shares.csv").read_text("utf-8-sig")


def test_its_policy_stops_foreign_script_and_requests(visit, metro_report):
    page = visit(metro_report)
    page.evaluate("""() => {
        window.stopped = [];
        addEventListener("securitypolicyviolation", e => stopped.push(e.effectiveDirective));
        document.body.append(Object.assign(document.createElement("script"), {text: "ran = 1"}));
        fetch("http://127.0.0.1:9/").catch(() => {});
    }""")
    page.wait_for_timeout(200)
    assert sorted(page.evaluate("stopped")) == ["connect-src", "script-src-elem"]
    assert page.evaluate("window.ran") is None
    visit.trouble.clear()


def test_it_prints_its_charts_and_links_without_script(visit, metro_report):
    page = visit(metro_report, 700, java_script_enabled=False)
    page.emulate_media(media="print")
    assert page.locator(".chart.wide:visible").count() == 2
    assert page.locator("summary:visible").count() == 0
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 7


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize(
    ("rows", "told"),
    [
        (story.posts()[:1], {"zh": "1 条文本的情绪均为", "en": "The only mood in 1 text is"}),
        (story.posts()[:5], {"zh": "文本太少", "en": "so few texts"}),
        (
            [row | {"time": None, "likes": None, "link": None} for row in story.posts()[:90]],
            {"zh": "没有发布时间", "en": "have no times"},
        ),
        (
            [row for row in story.posts(steady=True) if "好害怕" in row["text"]],
            {"zh": "均为“恐惧”", "en": "is “fear”."},
        ),
    ],
    ids=["one row", "five rows", "no times", "one mood"],
)
def test_thin_data_still_makes_sense(visit, workspace, scorer, rows, told, language):
    filling.store(workspace, rows)
    page = visit(write_report(workspace, scorer, language=language), 390)
    assert_fits(page)
    assert told[language] in page.inner_text("main")
    assert not re.search(r"\b(nan|None|inf)\b|[{}]", page.inner_text("main"))
    assert page.locator("blockquote").count() >= 1
