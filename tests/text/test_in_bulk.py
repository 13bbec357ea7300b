from weibo_mood.stages.text.in_bulk import prepare_all
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.text_settings import TextSettings


def test_workers_give_each_text_its_own_row_in_order():
    texts = [f"第{n}條 @某人 " + "很长" * n if n % 5 else "转发微博" for n in range(37)]
    settings = TextSettings(max_chars=30)
    table = prepare_all(texts, settings, workers=2).drop_columns("digest")
    expected = [prepare(text, settings) for text in texts]
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        (row.text or None, row.cut, row.dropped) for row in expected
    ]
