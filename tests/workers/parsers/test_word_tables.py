"""The fixtures are numbered_rows.fodt, and that as LibreOffice saves it."""

import pytest

from pipes_core.model.blocks import Cell
from tests.support import FIXTURES


@pytest.mark.parametrize("extension", ["fodt", "docx", "doc", "rtf"])
def test_a_cell_that_holds_only_a_list_number_shows_it_unless_it_is_merged_away(parse, extension):
    _, batch = parse(FIXTURES / "word" / f"numbered_rows.{extension}").blocks
    assert list(map(list, batch.rows)) == [[Cell("I.", rowspan=2), "Pears"], ["", "Quinces"], ["II.", "Plums"]]
