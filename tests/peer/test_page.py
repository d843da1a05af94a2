"""The owner's page in a browser, against one club of real daemons. Each test starts from the same reviews."""

import re
import threading

import pytest
from playwright.sync_api import expect

from likemind.peer.items.review import Review
from likemind.peer.services import membership, news
from likemind.peer.services.invites import invite_from
from likemind.peer.storage.reviews import PrivacyRules, StoredReview
from tests.support.book_club import BOOK_CLUB, make_book
from tests.support.browser import (
    IS_FIREFOX,
    click_button,
    drop_file,
    find_button,
    launch_browser,
    needs_browser,
    open_page,
    open_route,
    sign_in,
)
from tests.support.owner import run_club, wait_until

pytestmark = needs_browser

KEEL, DEPOT, SHOAL, ORCHARD = (make_book(key) for key in ("keel", "depot", "shoal", "orchard"))


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    with run_club(tmp_path_factory.mktemp("club"), BOOK_CLUB) as daemons:
        yield daemons


@pytest.fixture
def peer(club):
    peer, repository = club[0].peer, club[0].peer.review_repository
    rows = repository.load_rows()
    yield peer
    repository.write_rows(dict.fromkeys(repository.load_rows(), StoredReview()) | rows, PrivacyRules())
    peer.update_account(withheld=(), blocked=(), friends=(), state="active")
    wait_until(lambda: sum(member.size > 0 for member in peer.snapshot.members) == 2)


@pytest.fixture
def page(browser, club, peer):
    with open_page(browser) as page:
        sign_in(page, club[0])
        yield page


def find_section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def find_titles(scope):
    return scope.locator("li .title")


def click_twice(page, name):
    """Double-click a button, slowly enough that the page has changed before the second click."""
    button = find_button(page, name)
    if IS_FIREFOX:  # BiDi has no click count, so only two quick clicks are a double click
        button.dblclick(delay=100)
        expect(button).to_have_count(0)
        return
    button.hover()
    page.mouse.down()
    page.mouse.up()
    expect(button).to_have_count(0)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def press_tab_until(page, name):
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent") == name:
            return
    pytest.fail(f"Tab never reaches {name}")


def test_rows_say_what_they_are_and_filters_survive_a_reload(page):
    assert "token" not in page.url
    expect(find_section(page, "Continue a series")).to_contain_text(
        re.compile("Long Shoal.*Next in the series")
    )
    expect(find_section(page, "More by your authors")).to_contain_text("The Tin Lighthouse")
    expect(find_section(page, "New to you")).to_contain_text("The Patient Orchard")
    expect(find_section(page, "From your to-read shelf")).to_contain_text("Glove Factory")
    expect(page.get_by_label("Kind").locator("option")).to_have_text(["Everything", "Book", "Film"])
    page.get_by_label("From year").fill("20x")
    expect(page.get_by_label("From year")).to_have_accessible_description("Write a year, such as 1984.")
    page.get_by_label("From year").fill("2010")
    page.get_by_label("Kind").select_option("film")
    expect(find_titles(page)).to_have_text(["Song of the Ninth Buoy"])
    page.reload()
    expect(find_titles(page)).to_have_text(["Song of the Ninth Buoy"])
    expect(page.get_by_label("Kind")).to_have_value("film")
    expect(page.get_by_label("From year")).to_have_value("2010")


def test_a_choice_shows_on_its_card_before_the_list_is_reloaded(page):
    button = find_button(page, f"Not interested: {ORCHARD.title}")
    expect(button).to_be_visible()
    page.route("**/v1/recommendations/rows?*", lambda route: route.abort())
    click_button(page, f"Want: {SHOAL.title}")
    expect(page.locator(".advice", has_text=SHOAL.title).first).to_contain_text("On your list")
    button.click()
    expect(button).to_have_count(0)
    page.unroute_all()
    click_button(page, "Undo")
    expect(button).to_be_visible()


def test_a_scrolled_list_stays_in_position_when_it_is_rendered_again(page, peer):
    peer.reviews.put_reviews(Review(item=f"n{n:02}", title=f"Number {n}", rating=3) for n in range(30))
    open_route(page, "reviews")
    row = page.locator('[data-row="n20"]')
    row.scroll_into_view_if_needed()
    expect(page.locator("html.scrolled")).to_be_attached()
    position = row.bounding_box()
    peer.reviews.update_review("n21", {"private": True})
    expect(find_button(page, "Share: Number 21")).to_be_visible()
    assert row.bounding_box() == position


def test_the_shared_ratings_can_be_searched(page):
    open_route(page, "sharing")
    rows = find_section(page, "Titles and stars").locator("li")
    expect(rows.nth(1)).to_be_visible()
    page.get_by_label("Search what you share").fill(KEEL.title.upper())
    expect(rows).to_have_text([re.compile(re.escape(KEEL.title))])


def test_search_leads_to_an_item_that_can_be_wanted_and_rated(page, peer):
    page.get_by_label("Search the club").fill("long shoall")
    page.get_by_role("heading", name="1 title").wait_for()
    page.get_by_role("link", name=SHOAL.title).click()
    expect(find_section(page, "Who has read it").locator("li")).to_have_text(["Otter 5★", "Wren 4★"])
    expect(find_section(page, "Would you like it?")).to_contain_text(re.compile("for you.*Amber Keel"))
    series = find_titles(find_section(page, "The series, in order"))
    expect(series).to_contain_text(["Amber Keel", "Long Shoal", "Grey Petrel"])
    expect(find_section(page, "Similar, and new to you")).to_contain_text("The Tin Lighthouse")
    find_button(page, f"Want: {SHOAL.title}").first.click()
    expect(page.locator(".profile")).to_contain_text("On your list")
    find_button(page, f"Rate: {SHOAL.title}").first.click()
    page.get_by_role("combobox", name="Stars").select_option("4")
    page.get_by_label("Your review", exact=True).fill("The characters are wonderful. The plot is boring.")
    click_button(page, "Save")
    expect(find_section(page, "Your review").locator("dl")).to_contain_text(
        re.compile("Characters.*wonderful")
    )
    review = peer.reviews.get_review(SHOAL.item)
    assert (review.rating, review.status, review.creator) == (4, "done", "I. Tern")


def test_two_entries_become_the_same_item_and_different_again(page):
    open_route(page, f"item?id={ORCHARD.item}")
    readers = find_section(page, "Who has read it").locator("li")
    page.get_by_text("listed twice?").click()
    click_button(page, "Find its other entry")
    page.get_by_role("dialog").get_by_label("Title").fill("trellis")
    click_button(page, "Same item: Windowsill Trellis")
    expect(readers).to_have_text(["Otter 5★", "Wren 3★"])
    page.get_by_role("button", name="Different item").click()
    expect(readers).to_have_count(1)


def test_a_group_gets_picks_that_none_of_it_has_read(page):
    open_route(page, "together")
    page.get_by_label("Otter").check()
    card = page.locator(".advice", has_text="Two Keys to the Signal Box")
    expect(card.get_by_label("Predicted stars")).to_have_text(re.compile(r"You [\d.]+★Otter [\d.]+★"))
    expect(page.locator(".advice .title", has_text=re.compile("Shoal|Orchard|Depot"))).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Otter")).to_be_checked()


def test_a_members_page_shows_favourites_agreements_and_contact(page):
    open_route(page, "members")
    expect(page.locator(".rows > li", has_text="Wren")).to_contain_text(
        re.compile("invited by you.*Last heard")
    )
    page.get_by_role("link", name="Otter").click()
    favourites = find_section(page, "Their favourites that you have not read")
    expect(favourites).to_contain_text("The Patient Orchard")
    expect(favourites).not_to_contain_text("Compost")
    expect(find_titles(find_section(page, "Where you agree"))).to_have_text([KEEL.title, DEPOT.title])
    expect(find_titles(find_section(page, "Where you disagree"))).to_have_text(["Rainy-Day Compost"])
    click_button(page, "Words in common")
    expect(page.get_by_role("table")).to_contain_text("%", timeout=120_000)  # may compile the solver


def test_news_shows_a_rating_from_between_two_visits(page, club, peer):
    news.record_visit(peer, clears_news=True)
    club[1].peer.reviews.put_reviews([Review(item="tide", title="Tin Tide", rating=1)])
    section = find_section(page, "New since your last visit")
    expect(section).to_contain_text(re.compile("Tin Tide.*Otter 1★"))
    page.reload()
    click_button(page, "Mark as seen")
    expect(section).to_have_count(0)


def test_a_rating_made_private_by_a_double_click_leaves_the_neighbours_page(page, browser, club, peer):
    with open_page(browser) as neighbour_page:
        sign_in(neighbour_page, club[1])
        open_route(neighbour_page, f"item?id={KEEL.item}")
        readers = find_section(neighbour_page, "Who has read it")
        expect(readers).to_contain_text("Heron 5★")
        open_route(page, "reviews")
        click_twice(page, f"Make private: {KEEL.title}")
        expect(readers).to_contain_text("No other member")
        open_route(page, "sharing")
        expect(page.locator("main")).to_contain_text("has reached 2 of 2 members")
        expect(find_section(page, "Titles and stars")).not_to_contain_text(re.compile("Amber Keel|Diary"))
        assert peer.reviews.get_review(KEEL.item).private
        click_button(page, "Undo")
        expect(readers).to_contain_text("Heron 5★")
    open_route(page, "reviews")
    click_button(page, "Share: A Diary")
    expect(page.get_by_role("dialog")).to_contain_text("Share this private review?")
    assert peer.reviews.get_review("diary").private
    click_button(page, "Share")
    wait_until(lambda: not peer.reviews.get_review("diary").private)


def test_a_double_click_acts_on_one_row_and_undo_restores_it(page, club, peer):
    reviews = peer.reviews.all
    click_twice(page, f"Not interested: {SHOAL.title}")
    click_button(page, "Undo")
    expect(find_button(page, f"Not interested: {SHOAL.title}")).to_be_visible()
    open_route(page, "reviews")
    click_twice(page, f"Delete: {DEPOT.title}")
    click_button(page, "Undo")
    expect(find_button(page, f"Delete: {DEPOT.title}")).to_be_visible()
    assert peer.reviews.all == reviews

    open_route(page, "sharing")
    word = page.locator(".cloud button").first.inner_text()
    click_twice(page, f"Withhold {word}")
    expect(page.locator(".withheld button")).to_have_text([word])
    click_button(page, "Undo")
    expect(page.locator(".withheld")).to_have_count(0)

    otter_id = club[1].info.peer
    membership.set_friend(peer, otter_id, True)
    open_route(page, "members")
    expect(page.locator(".rows > li", has_text="Otter")).to_contain_text("Friend")
    click_twice(page, "Block: Otter")
    expect(find_titles(find_section(page, "Blocked"))).to_have_text(["Otter"])
    click_button(page, "Undo")
    wait_until(lambda: (peer.account.blocked, peer.account.friends) == ((), (otter_id,)))


def test_the_editor_keeps_drafts_and_old_text_and_explains_errors(page, peer):
    peer.reviews.put_reviews([Review(item="odd", title="Odd Stars", status="in_progress", text="Old text.")])
    open_route(page, "reviews")
    text, year = page.get_by_label("Your review", exact=True), page.get_by_label("Year")
    click_button(page, "Write a review")
    text.fill("New text.")
    year.fill("nineteen")
    page.keyboard.press("Escape")
    click_button(page, "Write a review")
    expect(text).to_have_value("New text.")
    click_button(page, "Save")
    expect(page.get_by_label("Title", exact=True)).to_be_focused()
    expect(page.get_by_label("Title", exact=True)).to_have_accessible_description("Fill this in.")
    expect(year).to_have_accessible_description("Write a year, such as 1984.")
    year.fill("")
    page.get_by_label("Title", exact=True).fill("odd stars")
    click_button(page, "Save")
    expect(text).to_have_value("Old text.\n\nNew text.")
    assert peer.reviews.get_review("odd").text == "Old text."

    peer.reviews.update_review("odd", {"text": "Edited elsewhere."})
    click_button(page, "Save")
    expect(text).to_have_value("Edited elsewhere.\n\nOld text.\n\nNew text.")
    click_button(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Saved Odd Stars")
    assert peer.reviews.get_review("odd").text.endswith("New text.")


def test_columns_and_shelves_are_assigned_and_nothing_is_shared_before_approval(page, peer):
    rows = ["Opus;Verdict;status", "Tin Tide;8;finito", "Low Road;10;finito", "Coping with Divorce;6;finito"]
    drop_file(page, "club.csv", "\n".join(rows))
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Title", exact=True).select_option(label="Opus")
    dialog.get_by_label("Your stars").select_option(label="Verdict")
    click_button(page, "Check the file")
    expect(dialog.get_by_label("Best possible rating")).to_have_accessible_description(
        re.compile("best possible")
    )
    expect(dialog).not_to_contain_text("--")
    dialog.get_by_label("Best possible rating").fill("10")
    click_button(page, "Check the file")
    dialog.get_by_label("finito").select_option(label="Finished")
    expect(find_button(page, "Import")).to_be_disabled()
    for _ in range(2):
        click_button(page, "Check the file")
        expect(find_button(page, "Import")).to_be_enabled()
    assert len(peer.reviews.all) == len(BOOK_CLUB["Heron"])
    click_button(page, "Import")

    expect(find_titles(page).first).to_have_text("Coping with Divorce")
    page.get_by_label("Tick: Low Road").check()
    click_button(page, "Keep 1 ticked private")
    click_button(page, "Share the other 1")
    click_button(page, "Share the other 1")
    expect(find_titles(page)).to_have_text(["Coping with Divorce"])
    page.get_by_label("Rule", exact=True).select_option("kinds")
    page.get_by_label("Shelf or kind").fill("Books")
    click_button(page, "Add the rule")
    expect(find_section(page, "Always private")).to_contain_text("of the kind book")
    reviews = {review.title: review for review in peer.reviews.all.values()}
    assert [(r.title, r.rating) for r in reviews.values() if r.is_shared] == [("Tin Tide", 4)]
    assert (reviews["Low Road"].private, reviews["Coping with Divorce"].pending) == (True, True)


def test_an_import_that_is_cancelled_while_it_runs_leaves_nothing(page, peer, monkeypatch):
    reviews, has_written, may_finish = peer.reviews.all, threading.Event(), threading.Event()
    write_rows = peer.import_canceller.write_rows

    def write_rows_slowly(*arguments):
        write_rows(*arguments)
        has_written.set()
        may_finish.wait(60)

    monkeypatch.setattr(peer.import_canceller, "write_rows", write_rows_slowly)
    drop_file(page, "club.csv", "title,rating\nTin Tide,4\n")
    click_button(page, "Import")
    assert has_written.wait(60)
    click_button(page, "Cancel")
    may_finish.set()
    expect(page.locator("#toast")).to_contain_text("Nothing was imported")
    assert peer.reviews.all == reviews


def test_the_keyboard_alone_dismisses_undoes_searches_and_edits(page, peer):
    dismiss_name = f"Not interested: {SHOAL.title}"
    find_button(page, dismiss_name).wait_for()
    press_tab_until(page, dismiss_name)
    page.keyboard.press("Enter")
    expect(find_button(page, dismiss_name)).to_have_count(0)
    expect(page.locator("main li:focus")).to_have_count(1)  # a second Enter presses nothing
    page.keyboard.press("Control+z")
    find_button(page, dismiss_name).wait_for()
    page.reload()
    press_tab_until(page, "Search the club")
    page.keyboard.type("alibi\n")
    find_button(page, f"Edit: {DEPOT.title}").wait_for()
    press_tab_until(page, f"Edit: {DEPOT.title}")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your review", exact=True)).to_be_focused()
    page.keyboard.type("Typed. ")
    press_tab_until(page, "Save")
    page.keyboard.press("Enter")
    wait_until(lambda: "Typed." in peer.reviews.get_review(DEPOT.item).text)
    expect(find_button(page, f"Edit: {DEPOT.title}")).to_be_focused()


def test_a_restored_or_duplicated_peer_waits_for_its_owner(page, peer, monkeypatch):
    peer.update_account(state="paused")
    click_button(page, "Resume sharing")
    expect(page.locator("#banner")).to_be_empty()
    assert peer.account.state == "active"
    monkeypatch.setattr("likemind.peer.services.status.get_readiness", lambda peer: "duplicated")
    page.reload()
    click_button(page, "Keep using this copy")
    expect(page.get_by_role("dialog")).to_contain_text("First stop likemind on the other computer")


def test_the_owner_chooses_a_relay_leaves_and_rejoins(page, club, peer):
    open_route(page, "club")
    click_button(page, "Choose a relay")
    page.get_by_label("a relay of our own").check()
    page.get_by_label("Your relay's address").fill("relay")
    click_button(page, "Save")
    expect(page.get_by_label("Your relay's address")).to_have_accessible_description(re.compile("a URL"))
    page.get_by_label("No. We share").check()
    click_button(page, "Save")
    click_button(page, "Leave the club")
    click_button(page, "Leave")
    page.locator("#banner").get_by_role("button", name="Join with an invite").click()
    assert (peer.account.invite.relay, peer.account.state) == ("off", "left")
    page.get_by_role("textbox", name="Invite").fill(invite_from(club[1].peer).to_line())
    click_button(page, "Join")
    expect(page.locator("#banner")).to_be_empty()
    assert peer.account.state == "active"
