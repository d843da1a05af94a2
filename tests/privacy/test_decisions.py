"""Private and deleted belong to the item: they outlive re-imports, edits and concurrent writes."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

SHEET = "title,author,kind,rating\nSalt Year,Li Wen,book,4\nTin Tide,A. Wren,book,5\n"
SALT_YEAR = ["--title", "Salt Year", "--creator", "Li Wen", "--rating", 2]
SECRET = "The clerk reminded me of my own custody hearing."


def test_a_typed_private_review_that_was_deleted_is_not_shared_by_an_import(owner):
    owner.run_command("review", *SALT_YEAR, "--kind", "book", "--private")
    owner.run_command("delete", owner.find_item("Salt Year"))
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


@pytest.mark.parametrize("is_private", [True, False])
def test_a_deleted_review_is_not_shared_when_the_spreadsheet_gains_an_author_column(owner, is_private):
    owner.import_text("title,rating\nSalt Year,4\n")
    item = owner.find_item("Salt Year")
    owner.run_command("review", item, "--private" if is_private else "--shared")
    owner.run_command("delete", item)
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


@pytest.mark.parametrize("kind", ["Books", "novel", "memoir"])
def test_a_private_review_gets_no_shared_duplicate_when_its_kind_is_spelled_differently(owner, kind):
    owner.run_command("review", *SALT_YEAR, "--kind", kind, "--private")
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


def test_a_private_item_is_not_shared_under_an_id_that_a_program_chose(owner):
    owner.run_command("review", *SALT_YEAR, "--private")
    owner.import_text("item,title,author,rating\nB001,Salt Year,Li Wen,4\n")
    owner.run_command("review", "B002", *SALT_YEAR)
    assert owner.get_shared_ratings() == {}
    owner.run_command("review", "B002", "--shared")
    assert owner.get_shared_ratings() == {"Salt Year": 2}


def test_making_a_review_private_withdraws_a_possible_duplicate(owner):
    owner.import_text(SHEET)
    owner.run_command("review", "B001", *SALT_YEAR, "--private")
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


def test_a_deleted_private_review_is_private_when_it_is_typed_again(owner):
    with owner.run_daemon():
        fields = {"title": "Salt Year", "creator": "Li Wen", "rating": 2}
        item = owner.send_request("POST", "/v1/reviews", fields | {"private": True})["item"]
        owner.send_request("DELETE", f"/v1/reviews/{item}")
        assert owner.send_request("POST", "/v1/reviews", fields | {"private": False})["private"]


def test_adding_a_review_never_undoes_a_concurrent_private_mark(owner):
    with owner.run_daemon(), ThreadPoolExecutor(2) as executor:
        for item in map(str, range(30)):
            owner.send_request("PUT", f"/v1/reviews/{item}", {"status": "wanted"})
            requests = [
                executor.submit(owner.send_request, "PATCH", f"/v1/reviews/{item}", {"private": True}),
                executor.submit(owner.send_request, "POST", "/v1/reviews", {"item": item, "rating": 4}),
            ]
            assert [request.result()["item"] for request in requests] == [item, item]
        assert owner.send_request("GET", "/v1/shared")["ratings"] == []


@pytest.mark.parametrize("method", ["DELETE", "PATCH"])
def test_removed_text_is_in_no_file_while_the_daemon_runs(owner, method):
    rows = "".join(f"Book {number},3,{'Filler text. ' * number}\n" for number in range(200))
    owner.import_text(f"title,rating,review\n{rows}")
    owner.run_command("review", "regret", "--text", SECRET * 200)
    assert b"clerk reminded" in owner.read_files()
    with owner.run_daemon():
        owner.send_request(method, "/v1/reviews/regret", {"text": "Fine."} if method == "PATCH" else None)
        assert b"clerk reminded" not in owner.read_files()


def test_undoing_a_deletion_restores_every_field_and_the_import_history(owner):
    sheet = f"title,author,rating,date,review\nSalt Year,Li Wen,4,2024-03-01,{SECRET}\n"
    owner.import_text(sheet)
    item = owner.find_item("Salt Year")
    owner.run_command("review", item, "--private", "--rating", 2)
    expected = owner.export_reviews()
    owner.run_command("delete", item)
    assert [review["item"] for review in owner.get_json("deleted")["reviews"]] == [item]
    owner.run_command("delete", item, "--undo")
    assert (owner.export_reviews(), owner.get_json("deleted")["total"]) == (expected, 0)
    owner.import_text(sheet.replace("clerk", "judge"))
    assert [(r["rating"], "judge" in r["text"]) for r in owner.export_reviews()] == [(2, True)]


def test_a_late_undo_lets_an_import_fill_in_the_review_which_stays_private(owner, monkeypatch):
    sheet = f"title,author,rating,review\nSalt Year,Li Wen,4,{SECRET}\n"
    owner.import_text(sheet)
    item = owner.find_item("Salt Year")
    owner.run_command("review", item, "--private")
    expected = owner.export_reviews()
    owner.run_command("delete", item)
    assert "stay deleted" in owner.import_text(sheet)
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + 11 * 60)
    assert "import" in owner.run_command("delete", item, "--undo")
    assert not list(owner.path.glob("undo-*"))
    assert "text" not in owner.export_reviews()[0]
    owner.import_text(sheet)
    assert owner.export_reviews() == expected


def test_deleting_a_bookmark_does_not_keep_out_a_later_review(owner):
    owner.run_command("review", "--title", "Salt Year", "--creator", "Li Wen", "--status", "wanted")
    owner.run_command("delete", owner.find_item("Salt Year"))
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {"Salt Year": 4, "Tin Tide": 5}


@pytest.mark.parametrize("status", ["wanted", "dismissed"])
@pytest.mark.parametrize("is_undone", [True, False])
def test_a_bookmark_or_dismissal_does_not_revoke_the_deletion_of_a_typed_review(owner, status, is_undone):
    owner.run_command("review", *SALT_YEAR, "--kind", "book")
    owner.run_command("delete", item := owner.find_item("Salt Year"))
    owner.run_command("review", item, "--status", status)
    if is_undone:
        owner.run_command("delete", item)
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {"Tin Tide": 5}
    statuses = [review["status"] for review in owner.export_reviews() if review["item"] == item]
    assert statuses == ([] if is_undone else [status])


def test_a_deleted_private_bookmark_is_imported_as_private(owner):
    owner.run_command("private", "--kind", "book")
    owner.run_command("review", "B001", "--title", "Salt Year", "--kind", "book", "--status", "wanted")
    owner.run_command("delete", "B001")
    for _ in range(2):
        owner.import_text("item,title,rating\nB001,Salt Year,4\n")
        assert [(review["rating"], review["private"]) for review in owner.export_reviews()] == [(4, True)]
        assert owner.get_shared_ratings() == {}


def test_a_private_review_that_was_retitled_is_recognised_by_its_imported_title(owner):
    owner.import_text("title,rating\nSalt Year,4\n")
    owner.run_command("review", owner.find_item("Salt Year"), "--title", "That Book", "--private")
    owner.import_text("item,title,rating\nB001,Salt Year,4\n", name="shop.csv")
    assert owner.get_shared_ratings() == {}


@pytest.mark.parametrize("options", [["--rating", 2], ["--status", "wanted", "--private"]])
def test_a_deleted_item_is_not_shared_under_an_id_that_a_program_chose(owner, options):
    owner.run_command("review", "--title", "Salt Year", "--kind", "memoir", *options)
    owner.run_command("delete", owner.find_item("Salt Year"))
    owner.import_text("item,title,rating\nB001,Salt Year,4\n")
    assert owner.get_shared_ratings() == {}


@pytest.mark.parametrize(
    ("options", "row"),
    [
        (["--title", "Salt Year", "--year", 1999], "Salt Year,,2010"),
        (["--title", "Salt Year", "--creator", "Jim Collins"], "Salt Year,James Collins,2010"),
        (["--title", "Salt Year: My Illness", "--creator", "Li Wen"], "Salt Year: How I Survived,Li Wen,"),
    ],
)
def test_another_edition_of_a_private_book_is_private(owner, options, row):
    owner.run_command("review", *options, "--kind", "book", "--private")
    owner.import_text(f"title,author,year,kind,rating\n{row},book,4\nTin Tide,Li Wen,,book,5\n")
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


def test_a_shared_review_that_is_edited_to_name_a_private_item_is_withdrawn(owner):
    owner.run_command("review", *SALT_YEAR, "--private")
    owner.run_command("review", "B001", "--title", "Slat Year", "--rating", 4)
    owner.run_command("review", "B001", "--title", "Salt Year")
    owner.import_text("item,rating\nB002,4\n")
    owner.import_text("item,title,rating\nB002,Salt Year,4\n")
    assert owner.get_shared_ratings() == {}
    owner.run_command("review", "B001", "--shared")
    owner.run_command("review", "B001", "--year", 2001)
    assert owner.get_shared_ratings() == {"Salt Year": 4}


def test_a_typed_private_review_is_recognised_by_its_former_title(owner):
    owner.run_command("review", *SALT_YEAR, "--kind", "book", "--private")
    owner.run_command("review", owner.find_item("Salt Year"), "--title", "That Book")
    owner.import_text(SHEET.replace("Li Wen", ""))
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


def test_a_review_that_was_merged_into_a_private_one_is_not_shared_again(owner):
    sheet = "item,title,rating\nB001,Salt Year,4\nB002,Anno di sale,4\n"
    owner.import_text(sheet)
    owner.run_command("same-item", "B001", "B002")
    owner.run_command("review", "B001", "--private")
    owner.import_text(f"{sheet}B003,Anno di sale,4\n")
    assert owner.get_shared_ratings() == {}


def test_a_batch_that_retitles_a_duplicate_of_a_private_review_does_not_share_it(owner):
    owner.import_text(SHEET)
    retitled = {"item": owner.find_item("Tin Tide"), "title": "Grey Pier", "rating": 4}
    with owner.run_daemon():
        reviews = [{"item": "B001", "title": "Grey Pier", "private": True}, retitled]
        owner.send_request("POST", "/v1/reviews/batch", {"reviews": reviews})
    assert owner.get_shared_ratings() == {"Salt Year": 4}


def test_an_import_that_makes_a_review_private_withdraws_a_possible_duplicate(owner):
    owner.import_text(SHEET)
    owner.run_command("private", "--shelf", "health")
    owner.import_text("item,title,rating,shelves\nB001,Salt Year,4,health\n", name="shop.csv")
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


@pytest.mark.parametrize("texts", [["Fine."], [""], ["Fine.", ""]])
def test_an_imported_text_that_was_edited_is_in_no_file_and_no_import_restores_it(owner, texts):
    sheet = f"item,rating,review\nB001,4,{SECRET}\n"
    owner.import_text(sheet)
    for text in texts:
        owner.run_command("review", "B001", "--text", text)
    assert b"clerk reminded" not in owner.read_files()
    owner.import_text(sheet)
    assert b"clerk reminded" not in owner.read_files()


@pytest.mark.parametrize("minutes", [0, 11])
def test_undoing_a_deletion_obeys_a_later_rule(owner, monkeypatch, minutes):
    owner.import_text(SHEET)
    owner.run_command("delete", item := owner.find_item("Salt Year"))
    owner.run_command("private", "--kind", "book")
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + minutes * 60)
    owner.run_command("delete", item, "--undo")
    owner.import_text(SHEET)
    assert owner.get_shared_ratings() == {}


def test_a_late_undo_keeps_the_imported_title_of_a_private_review(owner, monkeypatch):
    owner.import_text("item,title,rating\nB001,Salt Year,4\n")
    owner.run_command("review", "B001", "--title", "That Book", "--private")
    owner.run_command("delete", "B001")
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + 11 * 60)
    owner.run_command("delete", "B001", "--undo")
    owner.import_text(SHEET, name="club.csv")
    owner.run_command("review", "B002", *SALT_YEAR)
    assert owner.get_shared_ratings() == {"Tin Tide": 5}


def test_a_deleted_imported_text_is_in_no_file(owner):
    owner.import_text(f"item,rating,review\nB001,4,{SECRET}\n")
    owner.run_command("delete", "B001")
    assert b"clerk reminded" not in owner.read_files()


def test_an_imported_bookmark_that_was_deleted_is_not_imported_again(owner):
    owner.import_text(sheet := "item,title,status\nB001,Salt Year,to-read\n")
    owner.run_command("delete", "B001")
    owner.import_text(sheet)
    assert owner.export_reviews() == []


def test_a_private_mark_does_not_spread_between_ids_that_a_program_chose(owner):
    owner.import_text("item,title,rating\nB001,Salt Year,4\nB002,Salt Year,2\nB003,Tin Tide,5\n")
    owner.run_command("different-item", "B001", "B003")
    owner.run_command("review", "B001", "--private")
    owner.run_command("review", "--title", "Tin Tide", "--year", 2001, "--creator", "A. Wren", "--rating", 5)
    assert owner.get_json("shared")["ratings_count"] == 3
