// What I share: everything that leaves this peer, and the controls to take it back.

import { callApi, getJson } from "./api.js";
import {
  renderButtonLink,
  renderByline,
  renderHeading,
  renderItemLink,
  renderSection,
  renderShowMore,
} from "./components.js";
import { h, makeLiveRenderer, replaceContent, throttle } from "./dom.js";
import { formatCount, formatDate, formatRating, formatWithdrawal } from "./format.js";
import { attributeErrorTo, renderField, renderForm, renderInput } from "./forms.js";
import { renderMessage } from "./messages.js";
import { createPrivacyRules } from "./privacy_rules.js";
import { renderPrivacyAction } from "./review_actions.js";
import { offerUndo } from "./toast.js";

const PAGE_SIZE = 25;
const AUDIENCES = {
  members: "Every member of your club",
  friends: "Only your listed friends",
  anyone: "Anyone",
};

export function mountSharing(main) {
  const [withdrawal, keywords, ratings, card] = [h("div"), h("div"), h("div.stack"), h("div")];
  const rules = createPrivacyRules();
  const searchInput = renderInput("q", "", {
    type: "search",
    maxlength: 512,
    oninput: throttle(() => reloadRatings()),
  });
  let visibleCount = PAGE_SIZE;
  let criteria;

  // The renderers share one request. One extra rating shows whether there are more.
  const loadShared = () => getJson("/shared", { q: searchInput.value.trim(), n: visibleCount + 1 });
  const loadSummary = async () => ({ ...(await loadShared()), ratings: null });

  async function loadRatings() {
    const count = visibleCount;
    let shared;
    [shared, criteria] = await Promise.all([loadShared(), criteria ?? getJson("/criteria")]);
    return { ...shared, ratings: shared.ratings.slice(0, count), hasMore: shared.ratings.length > count };
  }

  const showMore = () => (visibleCount += PAGE_SIZE) && reloadRatings();
  const reloadRatings = makeLiveRenderer(ratings, loadRatings, (data) =>
    renderRatings(data, criteria, showMore),
  );
  const reloaders = [
    reloadRatings,
    makeLiveRenderer(keywords, loadSummary, renderKeywords),
    makeLiveRenderer(card, loadSummary, renderCard),
    makeLiveRenderer(
      withdrawal,
      async () => formatWithdrawal((await getJson("/withdrawal")).withdrawal),
      (text) => text && h("p.caution", text),
    ),
    rules.reload,
  ];

  async function withholdTypedWord({ word }, form) {
    await setWithheld(word.trim(), true).catch(attributeErrorTo("word"));
    form.reset();
  }

  const wordField = renderField(
    "Another word to keep out",
    renderInput("word", "", { required: true, "data-max-length": 64 }),
  );
  replaceContent(
    main,
    renderHeading(
      "What I share",
      "This is all that leaves your computer. Members can keep what they were sent.",
    ),
    h(
      "div.stack",
      withdrawal,
      renderSection(
        "Keywords",
        keywords,
        renderForm(
          withholdTypedWord,
          h("div.row", wordField, h("button.beside-field", "Withhold this word")),
        ),
      ),
      rules.element,
      renderSection("Titles and stars", renderField("Search what you share", searchInput), ratings),
      card,
    ),
  );
  return () => Promise.all(reloaders.map((reload) => reload()));
}

async function setWithheld(keyword, isWithheld) {
  const sendChange = (isSet) => callApi(isSet ? "PUT" : "DELETE", "/withheld/-", { query: { keyword } });
  await sendChange(isWithheld);
  offerUndo([h("bdi", keyword), isWithheld ? " is withheld." : " may be shared again."], () =>
    sendChange(!isWithheld),
  );
}

function renderKeywords({ keywords, no_signature, withheld }) {
  const weights = Object.entries(keywords).sort((a, b) => b[1] - a[1]);
  const renderWord = (word, weight, isWithheld) => {
    const label = `${isWithheld ? "Stop withholding" : "Withhold"} ${word}`;
    const attributes = {
      onclick: () => setWithheld(word, !isWithheld),
      "aria-label": label,
      "--weight": weight,
    };
    return h("li", { "data-row": word }, h("button", attributes, h("bdi", word)));
  };
  return [
    h(
      "p.muted",
      weights.length
        ? "Drawn from your reviews, to find people who write like you. Click one to withhold it."
        : renderMessage(`None: ${no_signature}`),
    ),
    h(
      "ul.cloud",
      weights.map(([word, weight]) => renderWord(word, weight / weights[0][1], false)),
    ),
    withheld.length > 0 && [
      h("h3", "Withheld"),
      h(
        "ul.cloud.withheld",
        withheld.map((word) => renderWord(word, 0, true)),
      ),
    ],
  ];
}

function renderRatings(shared, { criteria, levels }, showMore) {
  const { ratings, ratings_count, hasMore, audience, left_out } = shared;
  const describeCodes = (codes) =>
    criteria.flatMap(({ name, neutral_code }, index) =>
      codes[index] === neutral_code ? [] : `${name} ${codes[index]}/${levels}`,
    );
  const renderRating = (rating) =>
    h(
      "li",
      { "data-row": rating.item },
      h(
        "div",
        h("p", h("b", renderItemLink(rating)), ` ${formatRating(rating.rating)}`),
        renderByline(rating.creator, rating.year, rating.kind, ...rating.aliases),
        renderByline(
          ...Object.entries(rating.criteria).map(([name, stars]) => `${name} ${formatRating(stars)}`),
          rating.codes && `Tone: ${describeCodes(rating.codes).join(", ")}`,
        ),
      ),
      renderPrivacyAction(rating),
    );
  return [
    h(
      "p.muted",
      `${AUDIENCES[audience]} can see ${formatCount(ratings_count, "rating")}, each with scores for the tone of its text.`,
      shared.private > 0 && ` Not shared: ${formatCount(shared.private, "private review")}.`,
      left_out > 0 && ` Left out for size: the oldest ${formatCount(left_out, "rating")}.`,
    ),
    ratings_count
      ? h("ul.lines", ratings.map(renderRating))
      : h("div.tools", renderButtonLink("#reviews", "Add reviews")),
    hasMore && renderShowMore(showMore),
  ];
}

function renderCard({ name, peer, addresses, vectors, model, issued }) {
  const renderFacts = (facts) =>
    h(
      "dl",
      Object.entries(facts).map(([label, value]) => [h("dt", label), h("dd", h("bdi", value || "none"))]),
    );
  return renderSection(
    "About you",
    renderFacts({
      Name: name,
      "Network addresses": addresses.join(", "),
      "Last changed": formatDate(issued),
    }),
    h(
      "details",
      h("summary", "Technical details"),
      renderFacts({ "Member code": peer, "Word vectors": vectors, "Tone model": model }),
    ),
  );
}
