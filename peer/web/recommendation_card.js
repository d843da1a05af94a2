// One recommendation, with its predicted stars and reasons.

import {
  renderAvatar,
  renderBadge,
  renderItemByline,
  renderItemLink,
  renderReaders,
  renderStars,
} from "./components.js";
import { h, patchContent } from "./dom.js";
import { getMemberName, getTitle } from "./format.js";
import { renderChoices } from "./review_actions.js";

const MAX_CARD_REASONS = 2;

// A saved choice shows at once, while the daemon refits for the view's next reload.
export function renderCards(recommendations) {
  let entries = recommendations;
  const renderEntries = () => entries.map((entry) => renderCard(entry, applyStatus));
  const list = h("ol.cards", renderEntries());

  function applyStatus(item, status) {
    entries = entries.flatMap((entry) =>
      entry.item !== item ? entry : status === "wanted" ? { ...entry, wanted: true } : [],
    );
    patchContent(list, renderEntries());
  }
  return list;
}

export const renderPrediction = ({ rating, source }) =>
  h(
    "p.verdict",
    renderStars(rating),
    h("span", `about ${rating.toFixed(1)} for you`),
    source !== "neighbours" && renderBadge("a rough guess"),
  );

// The daemon's sentences call a member with no name by the start of its id.
export function renderReasons({ sentences, neighbours }, maxCount) {
  const insertName = (text, member) =>
    member.name ? text : text.replaceAll(member.peer.slice(0, 8), getMemberName(member));
  return sentences
    .slice(0, maxCount)
    .map((sentence) => h("p.reason", neighbours.reduce(insertName, sentence)));
}

function renderCard(recommendation, onStatusSaved) {
  const { item, rating, members, because, wanted } = recommendation;
  const groupRatings = members.map((member) => ({ ...member, rating: Number(member.rating.toFixed(1)) }));
  return h(
    "li.card.advice",
    { "data-row": item },
    renderAvatar("cover", getTitle(recommendation)),
    h(
      "div",
      h("p.title", renderItemLink(recommendation)),
      renderItemByline(recommendation),
      members.length
        ? renderReaders(
            groupRatings,
            "Predicted stars",
            h("li", "You ", h("b", `${Number(rating.toFixed(1))}★`)),
          )
        : renderPrediction(recommendation),
    ),
    h("div.reasons", renderReasons(because, MAX_CARD_REASONS)),
    h("div.actions", renderChoices(recommendation, wanted ? "wanted" : null, onStatusSaved)),
  );
}
