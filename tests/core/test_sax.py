import xml.sax

from pipes_core.model.blocks import Cell, ListItem, Table, TableRows
from pipes_core.sax import EventHandler


def items_of(markup):
    items = []
    xml.sax.parseString(markup, EventHandler(items.append))
    return items


def test_a_row_that_merged_cells_fill_keeps_later_rows_in_their_columns():
    items = items_of('<table><tr><td rowspan="2">a</td></tr><tr/><tr><td>b</td></tr></table>')
    assert items == [[Table(), TableRows([[Cell("a", rowspan=2)], [], ["b"]])]]


def test_a_list_may_start_at_zero():
    assert items_of('<ol start="0"><li>a</li></ol>') == [ListItem("a", marker="0.")]
