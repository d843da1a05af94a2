import math
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from likemind.peer.items.review import Review
from likemind.simulations.reporting import HtmlReport
from likemind.simulations.reporting.plots import plot_bars, plot_histogram, plot_lines
from likemind.simulations.reporting.provenance import build_provenance
from likemind.simulations.statistics import Estimate

HOSTILE = '"><script>alert(1)</script> --> $\\frac{$ é'


class PageParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def build_full_page():
    page = HtmlReport(HOSTILE)
    page.add_heading(HOSTILE)
    page.add_paragraph(HOSTILE)
    page.add_table([HOSTILE, "b"], [[HOSTILE, None]], HOSTILE)
    page.add_line_chart(HOSTILE, [1, 2], {HOSTILE: [1, None]}, HOSTILE, HOSTILE)
    page.add_bar_chart(HOSTILE, {HOSTILE: Estimate(1, 0.5, 2), "plain": 2.0}, HOSTILE, {HOSTILE: HOSTILE})
    page.add_histogram(HOSTILE, {HOSTILE: [1, 2, math.nan]}, HOSTILE)
    return page


def test_a_page_is_self_contained_and_keeps_text_as_text(tmp_path):
    build_full_page().write_file(tmp_path / "new" / "report.html")
    parsed = PageParser((tmp_path / "new" / "report.html").read_text(encoding="utf-8"))
    assert parsed.texts.count(HOSTILE) == 7
    assert not {"script", "link"} & {tag for tag, _ in parsed.tags}
    images = [attributes for tag, attributes in parsed.tags if tag == "img"]
    assert [image["alt"] for image in images] == [HOSTILE] * 3
    for image in images:
        svg = ElementTree.fromstring(b64decode(image["src"].removeprefix("data:image/svg+xml;base64,")))
        assert not any(element.tag.endswith("script") for element in svg.iter())


def test_the_data_hash_follows_the_reviews_and_not_their_order():
    def hash_reviews(*reviews):
        return build_provenance({"u": reviews}, {}, [0]).data_sha256

    first, second = Review(item="a", rating=1), Review(item="b", text="fine")
    assert (
        hash_reviews(first, second)
        == hash_reviews(second, first)
        != hash_reviews(first, Review(item="b", text="Fine"))
    )


def count_elements(svg, tag):
    return len(ElementTree.fromstring(svg).findall(f".//{{*}}{tag}"))


@pytest.mark.parametrize(
    ("values", "point_count"),
    [([42.5], 1), ([0, 0], 2), ([-3, -3], 2), ([1, None, math.nan, 0.25], 2), ([None, None], 0)],
)
def test_a_line_chart_marks_each_finite_point(values, point_count):
    svg = plot_lines("title", range(len(values)), {"a": values, "b": [None] * len(values)}, "x", "y")
    assert count_elements(svg, "circle") == point_count


def test_values_that_differ_by_a_rounding_error_are_plotted_as_equal():
    def plot_values(values):
        svgs = (
            plot_lines("title", [1, 2], {"a": values}, "x", "y"),
            plot_histogram("t", {"a": values}, "x", 3),
        )
        return [[text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")] for svg in svgs]

    assert plot_values([0.35, math.nextafter(0.35, 1)]) == plot_values([0.35, 0.35])


def test_characters_that_xml_forbids_are_replaced():
    svg = ElementTree.fromstring(plot_bars("title", {"a\x1b\udc80é": 1}, "x", {}))
    assert "a\ufffd\ufffdé" in svg.itertext()


def test_a_bar_chart_draws_each_interval():
    values = {"a": Estimate(1, -0.5, 2), "b": Estimate(1, None, None), "c": 0.5, "d": math.nan}
    assert count_elements(plot_bars("title", values, "x", {"a": "group"}), "path") == 1
