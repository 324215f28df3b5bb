from hypothesis import given, strategies
from rich.cells import cell_len

from moot.report.layout import Page, Row

texts = strategies.lists(strategies.sampled_from(["a", "word", " ", "\n", "退款", "x" * 50])).map(
    "".join
)


@given(texts, texts, strategies.sampled_from(["flow", "hang", "fold"]))
def test_wrapping_fits_the_width_and_loses_nothing(label, text, fit):
    label = label.replace("\n", "")
    drawn = Page([Row(text, label=label, indent=2, fit=fit)]).draw(41, colour=False)
    assert max(map(cell_len, drawn.split("\n"))) <= 41
    assert "".join(drawn.split()) == "".join((label + text).split())
