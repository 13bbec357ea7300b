from urllib.parse import urlsplit

import pytest
from labels.helpers import MOODS, add, by_people, serving
from playwright.sync_api import expect

from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.lookahead import score_sample
from weibo_mood.stages.labels.scheme import Request


@pytest.fixture
def page(browser):
    with browser.new_context(locale="zh-CN") as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def press(page, key):
    """Returns the text that was on screen."""
    expect(page.locator("#text")).to_be_visible()
    text = page.text_content("#text")
    page.keyboard.press(key)
    return text


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_class("saved")


def test_keys_label_skip_and_undo(page, workspace, desk):
    with serving(desk) as address:
        page.goto(address)
        first, skipped, slip = press(page, "1"), press(page, "Space"), press(page, "3")
        press(page, "z")
        assert press(page, "Numpad2") == slip
        press(page, "9")
        wait_until_saved(page)
        assert by_people(workspace) == [(first, "angry"), (slip, "happy")]
        expect(page.locator("#count")).to_contain_text("本次 2 条")
        for _ in range(2):
            press(page, "Backspace")
        assert press(page, "3") == skipped
        wait_until_saved(page)
    assert by_people(workspace) == [(first, "angry"), (skipped, "sad")]


def test_a_quick_run_through_several_batches_labels_each_text_once(page, workspace, desk):
    with serving(desk) as address:
        page.goto(address)
        given = [(press(page, str(n % 3 + 1)), MOODS[n % 3]) for n in range(45)]
        wait_until_saved(page)
    assert by_people(workspace) == given
    assert len(dict(given)) == 45


def test_a_held_key_labels_one_text_and_space_skips_after_a_click(page, workspace, desk):
    with serving(desk) as address:
        page.goto(address)
        page.click("#classes button >> nth=2")
        press(page, "Space")
        for _ in range(4):
            page.keyboard.down("1")
        wait_until_saved(page)
    assert [label for _, label in by_people(workspace)] == ["sad", "angry"]


def test_an_answer_waits_for_a_stopped_server_and_says_so(page, workspace, desk):
    with serving(desk) as address:
        page.goto(address)
        expect(page.locator("#text")).to_be_visible()
    text = press(page, "2")
    expect(page.locator("#saving")).to_have_text("尚未保存")
    press(page, "3")
    assert by_people(workspace) == []
    with serving(desk, urlsplit(address).port):
        wait_until_saved(page)
    assert by_people(workspace) == [(text, "happy")]


def test_markup_stays_text_and_skips_are_remembered(page, workspace):
    text, label = "<script>document.title=1</script><h1>大</h1>", "<i>x</i>"
    add(workspace, [text], dataset="<u>set</u>")
    with serving(Desk(workspace, Request([label, "b"]))) as address:
        page.goto(address)
        expect(page.locator("#classes span").first).to_have_text(label)
        expect(page.locator("#dataset")).to_have_text("<u>set</u>")
        assert press(page, "Space") == text
        assert page.locator("main h1, main script, main u").count() == 0
        page.reload()
        page.click("#unskip")
        assert press(page, "1") == text
        expect(page.locator("#message")).to_contain_text("没有待标注的文本了")


def test_only_train_texts_show_a_guess(page, workspace, texts, baseline_folder):
    desk = Desk(workspace, Request(model=str(baseline_folder)))
    score_sample(desk, 60)
    with serving(desk) as address:
        page.goto(address)
        page.click("#language")
        expect(page.locator("#text")).to_be_visible()
        shown = []
        for _ in range(20):
            shown.append((page.inner_text("#hint"), "%" in page.inner_text("#classes")))
            press(page, "Space")
    assert shown.count(("The model is unsure of this one", True)) == 16
    assert shown.count(("Drawn at random, and shown without a guess", False)) == 4


def test_review_keeps_or_corrects(page, workspace, spoilt):
    desk = Desk(workspace, Request())
    first, second = desk.offer("review", 2)
    with serving(desk) as address:
        page.goto(address)
        page.click("#tab-review")
        press(page, "Enter")
        press(page, str(MOODS.index(second.guess) + 1))
        wait_until_saved(page)
    assert by_people(workspace) == [(first.text, first.current), (second.text, second.guess)]


def test_more_than_ten_classes_take_two_digits(page, workspace, texts):
    with serving(Desk(workspace, Request(list("abcdefghijkl")))) as address:
        page.goto(address)
        for key in "120399":
            press(page, key)
        wait_until_saved(page)
    assert [label for _, label in by_people(workspace)] == ["l", "c"]
