from likemind.peer.items.item_ids import make_title_id
from likemind.peer.items.match_table import OWNER, match_items
from likemind.peer.items.matching import ItemMatcher
from likemind.protocol.item import Item

AUTHOR = "Mira K. Oduya"


def make_item(kind, title, creator=None, year=None, *aliases):
    return Item(make_title_id(kind, title, creator, year), kind, title, creator, year, aliases)


def make_book(title, author=AUTHOR, year=None, *aliases):
    return make_item("book", title, author, year, *aliases)


def make_film(title, year, *aliases):
    return make_item("film", title, None, year, *aliases)


def match_libraries(own_items, libraries, links=()):
    """Return the matcher, and the local id of each item of each of `libraries`."""
    members = [(f"member {number}", list(library)) for number, library in enumerate(libraries)]
    table = match_items([(OWNER, list(own_items)), *members], links)
    items = table.items
    return ItemMatcher(items), [
        items.index.get_ids(items.item_indices[table.cells.get_row(1 + n)]) for n in range(len(members))
    ]
