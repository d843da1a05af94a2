// The results of the search box: members, items, and the text of the owner's reviews.

import { getJson } from "./api.js";
import {
  MAX_PAGE_SIZE,
  renderBadge,
  renderEmptyState,
  renderGroup,
  renderHeading,
  renderItemRow,
  renderMemberLink,
  renderShowMore,
  renderStars,
} from "./components.js";
import { h, makeLiveRenderer, replaceContent } from "./dom.js";
import { formatCount, STATUS_LABELS } from "./format.js";
import { renderChoices } from "./review_actions.js";
import { renderReviewRow } from "./reviews.js";
import { makeUrl } from "./router.js";

const PAGE_SIZE = 20;
const MAX_REVIEWS = 5;

const foldText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function mountSearch(main, parameters) {
  const q = (parameters.get("q") ?? "").trim();
  const body = h("div");
  let pageSize = PAGE_SIZE;

  async function loadResults() {
    if (!q) return { items: [], members: [], reviews: [] };
    const [{ items, total }, listing, { reviews }] = await Promise.all([
      getJson("/items", { q, n: pageSize }),
      getJson("/members"),
      getJson("/reviews", { q, n: PAGE_SIZE }),
    ]);
    const isTextMatch = ({ item, text }) =>
      foldText(text).includes(foldText(q).split(" ")[0]) && !items.some((other) => other.item === item);
    const members = listing.members.filter(
      ({ name, owner, blocked }) => name && !owner && !blocked && foldText(name).includes(foldText(q)),
    );
    return {
      items,
      total,
      members: members.map(({ peer, name }) => ({ peer, name })),
      reviews: reviews.filter(isTextMatch).slice(0, MAX_REVIEWS),
    };
  }

  function renderResults({ items, total, members, reviews }) {
    if (!q)
      return renderEmptyState("What are you looking for?", "Type a title, an author, a series or a member.");
    if (!items.length && !members.length && !reviews.length) {
      return renderEmptyState(
        "Nothing found",
        "Nobody in the club has shared anything like that. Try fewer words.",
      );
    }
    const showMore = () => (pageSize = Math.min(pageSize + PAGE_SIZE, MAX_PAGE_SIZE)) && reload();
    const reviewsLink = h("a", { href: makeUrl("reviews", { q }) }, "See all");
    return [
      members.length > 0 &&
        renderGroup(
          "Members",
          null,
          h(
            "ul.chips.large",
            members.map((member) => h("li", renderMemberLink(member))),
          ),
        ),
      items.length > 0 &&
        renderGroup(formatCount(total, "title"), null, h("ul.rows", items.map(renderItemSummary))),
      items.length < Math.min(total, MAX_PAGE_SIZE) && renderShowMore(showMore),
      reviews.length > 0 &&
        renderGroup("In what you wrote", reviewsLink, h("ul.rows", reviews.map(renderReviewRow))),
    ];
  }

  const reload = makeLiveRenderer(body, loadResults, renderResults);
  replaceContent(
    main,
    renderHeading("Search", "Everything that the club knows. What you type stays here."),
    body,
  );
  return reload;
}

// A row for an `ItemSummary` of the API.
export function renderItemSummary(item) {
  const { status, rating, reader_count } = item;
  return renderItemRow(
    item,
    h(
      "p.verdict",
      rating && renderStars(rating),
      status && status !== "wanted" && renderBadge(STATUS_LABELS[status]),
      reader_count > 0 && h("span.muted", `Read by ${formatCount(reader_count, "other member")}`),
    ),
    status !== "done" && renderChoices(item, status),
  );
}
