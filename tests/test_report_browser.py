import itertools
import shutil
import time

import pytest
import tiny
from tiny import record

import eppac
from eppac.report import build_report

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

NESTED = record("[P Mira] joined [O The University of Oslo Medical School].", (0, 1, "works_for"), (2, 3, "based_in"))
NESTED["entities"] += [{"start": 16, "end": 34, "type": "organization"}, {"start": 30, "end": 34, "type": "place"}]
CHINESE = record("😀[P 李明]" + "曾长期在北京居住，" * 12 + "后来加入了[O 华星科技]。", (0, 1, "works_for"))
ARABIC = record("انضم [P أحمد علي] إلى [O شركة النور] عام 2020.", (0, 1, "works_for"))
CROWDED = record(
    "[P Mira], [P Omar], " * 6 + "and so on " * 9 + "[O Tolvex], [O Nimra], " * 3,
    *((person, 12 + person % 6, "works_for") for person in range(12)),
)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens HTML with no network. The test fails on any error in the page, any dialog and any request."""
    page, problems = browser.new_page(offline=True, viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def open_page(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not problems


def boxes(locator):
    return locator.evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect().toJSON())")


def overlap(first, second):
    return all(
        min(first[end], second[end]) - max(first[start], second[start]) > 1
        for start, end in (("left", "right"), ("top", "bottom"))
    )


def contains(outer, inner):
    return outer["left"] <= inner["left"] + 1 and inner["right"] <= outer["right"] + 1 and overlap(outer, inner)


def test_a_report_shows_scores_and_routes_and_its_counts_lead_to_their_sentences(open_page, bundle):
    page = open_page(build_report(bundle, [*tiny.RECORDS, record("[P Mira] joined [O Tolvex].", (0, 1, "founded"))]))
    assert page.locator("#headline dd").first.inner_text() == "92.9"
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) == 5
    assert all(widths)
    assert page.locator("#mistakes td").all_inner_texts()[:4] == ["#17", "Mira", "works_for", "Tolvex"]

    page.click("#confusion td.wrong a")
    assert page.locator(".card").count() == 1
    assert page.locator(".arc.wrong text").text_content() == "✗ works_for"
    *_, route, allowed, outcome = page.locator(".card td").all_inner_texts()
    assert [word for word in route.split() if not word.endswith("%")] == ["person", "→", "organization"]
    assert route.count("%") == 2
    assert allowed == {"shared": "all relations", "paper": "founded, works_for"}[bundle.name]
    assert outcome == "relation error, gold is founded"


@pytest.mark.parametrize("width", [1200, 420])
def test_hard_sentences_keep_their_words_in_their_boxes_and_their_labels_apart(open_page, shared_bundle, width):
    records = [NESTED, CHINESE, ARABIC, CROWDED]
    page = open_page(eppac.show(shared_bundle, records).html)
    page.set_viewport_size({"width": width, "height": 900})
    page.wait_for_function(f"() => document.querySelector('svg').clientWidth < {width}")
    for card, each in zip(page.locator(".card").all(), records, strict=True):
        runs = card.locator(".words text")
        words = list(zip(runs.all_text_contents(), boxes(runs), strict=True))
        assert "".join(text for text, _ in words) == each["text"]
        for index, entity in enumerate(each["entities"]):
            frames = boxes(card.locator(f'[data-entity="{index}"] rect'))
            inside = "".join(text for text, box in words if any(contains(frame, box) for frame in frames))
            assert inside.strip() == each["text"][entity["start"] : entity["end"]]
        texts, (drawing,) = boxes(card.locator("svg text")), boxes(card.locator("svg"))
        assert all(contains(drawing, text) for text in texts)
        assert not any(overlap(*pair) for pair in itertools.combinations(texts, 2))
    first_word, *_, last_word = boxes(page.locator(".card").nth(2).locator(".words text"))
    assert first_word["left"] > last_word["left"]


def test_an_arrow_ends_on_the_object(open_page, shared_bundle):
    page = open_page(eppac.show(shared_bundle, tiny.RECORDS[2]).html)
    (head,), (mira,) = boxes(page.locator(".arc polygon")), boxes(page.locator('[data-entity="1"] rect'))
    (nimra,) = boxes(page.locator('[data-entity="0"] rect'))
    assert nimra["left"] < head["left"] < nimra["right"] < mira["left"]


def test_a_click_on_an_entity_of_a_crowded_sentence_shows_its_relations(open_page, shared_bundle):
    page = open_page(eppac.show(shared_bundle, CROWDED, threshold=1.0).html)
    assert "10 of 12 arcs" in page.locator(".card .note").inner_text()
    page.click('[data-entity="17"] rect')
    assert page.locator(".card tr[data-answer]").count() == 2
    assert len(set(page.locator(".arc").evaluate_all("arcs => arcs.map(arc => arc.dataset.answer)"))) == 2


def test_the_users_text_stays_text(open_page, encoder, tmp_path):
    label, kind = "a|b '\"><img src=x onerror=alert(1)> $^$", "<i>{{ 1 + 1 }}"
    marked = "[P </script><script>alert(2)] <!-- [O =1+1 &amp;]"
    records = [record(marked, (0, 1, label), id="<i>\ud800"), record(marked, (1, 0, "other label"))]
    for each in records:
        each["entities"][0]["type"] = kind
    tiny.train(encoder, tmp_path / "<i>model", records=records, reader="never")
    page = open_page(build_report(tmp_path / "<i>model", records, given_types=True))
    assert page.locator("i, img:not([src^='data:'])").count() == 0
    assert page.locator("h1").inner_text() == "<i>model on the data"
    assert kind in page.locator("#projection").inner_text()
    page.locator("#relations tr", has_text=label).locator("a").first.click()
    assert page.locator(".card").count() == 1
    assert "".join(page.locator(".words text").all_text_contents()) == records[0]["text"]
    assert label in page.locator(".card table").inner_text()


def test_a_notebook_gets_a_frame_that_fits_its_sentences(open_page, shared_bundle):
    view = eppac.show(shared_bundle, [record('[P Mira] joined [O Tolvex]. "<b>&lt;')] * 6)
    page = open_page(f'<meta charset="utf-8">{view._repr_html_()}')
    frame = page.frame_locator("iframe")
    assert frame.locator(".arc.found text").all_text_contents() == ["works_for"] * 6
    assert frame.locator(".words text").last.text_content() == '. "<b>&lt;'
    assert frame.locator("#filters").is_hidden()
    page.wait_for_function("() => frames[0].innerHeight >= frames[0].document.documentElement.offsetHeight")


def test_fifteen_thousand_records_stay_usable(open_page, shared_bundle):
    records = [each | {"id": f"row-{index}"} for index, each in zip(range(15_000), itertools.cycle(tiny.RECORDS))]
    html = build_report(shared_bundle, records, effort="fast")
    assert len(html) < 5_000_000
    start = time.monotonic()
    page = open_page(html)
    page.click("#next")
    assert page.locator("#position").inner_text() == "21 to 40 of 15,000 records"
    assert page.locator(".card").count() == 20
    page.select_option("[name=order]", "low")
    page.fill("[name=search]", "ROW-14999")
    assert page.locator(".card .note").inner_text() == "#15000 · row-14999"
    assert time.monotonic() - start < 15
