// The owner's decisions that two descriptions are the same item, or different items.

import { callApi, getJson } from "./api.js";
import { renderAction, renderItemByline } from "./components.js";
import { confirmAction, openDialog, renderButtons } from "./dialog.js";
import { h, makeLiveRenderer, throttle } from "./dom.js";
import { getTitle } from "./format.js";
import { renderField, renderInput } from "./forms.js";
import { describeAction } from "./review_actions.js";
import { offerUndo } from "./toast.js";

const MAX_CANDIDATES = 6;

const linkItems = (first, second, is_same) =>
  callApi("POST", "/item-links", { body: { first: first.item, second: second.item, is_same } });

const renderDescription = (item, action) =>
  h(
    "li",
    { "data-row": item.item },
    h("div", h("p", h("cite", getTitle(item))), renderItemByline(item)),
    action,
  );

export function renderMatching(details) {
  const [first, ...others] = details.descriptions;
  const separateItem = async (other) => {
    await linkItems(first, other, false);
    offerUndo(describeAction(other, "is now a different item"), () => linkItems(first, other, true));
  };
  return h(
    "details.card",
    h("summary", "Mixed up with something else, or listed twice?"),
    h(
      "div.stack",
      others.length > 0 && [
        h("p.muted", "These are counted as this item too."),
        h(
          "ul.lines",
          others.map((other) =>
            renderDescription(
              other,
              renderAction("Different item", getTitle(other), () => separateItem(other)),
            ),
          ),
        ),
      ],
      h("div.tools", h("button", { onclick: () => openMergeDialog(details) }, "Find its other entry")),
    ),
  );
}

function openMergeDialog(details) {
  const results = h("ul.lines");
  const input = renderInput("q", getTitle(details), {
    type: "search",
    maxlength: 512,
    oninput: throttle(() => reload()),
  });

  async function loadCandidates() {
    const q = input.value.trim();
    const { items } = q ? await getJson("/items", { q, n: MAX_CANDIDATES + 1 }) : { items: [] };
    return items.filter(({ item }) => item !== details.item).slice(0, MAX_CANDIDATES);
  }

  async function mergeItem(other) {
    dialog.close();
    if (details.status && other.status) {
      const explanation =
        "You have both. They become one review, with the newer stars and both texts. This cannot be undone.";
      return confirmAction("Merge your two reviews?", explanation, "Merge", () =>
        linkItems(details, other, true),
      );
    }
    const { first, second } = await linkItems(details, other, true);
    // The ids of the two descriptions, which still differ now that the items are one.
    offerUndo(describeAction(other, "is now the same item"), () => linkItems(first, second, false));
  }

  const reload = makeLiveRenderer(results, loadCandidates, (items) =>
    items.length
      ? items.map((other) =>
          renderDescription(
            other,
            renderAction("Same item", getTitle(other), () => mergeItem(other)),
          ),
        )
      : h("li.muted", "No other entry matches."),
  );
  const dialog = openDialog("Find its other entry", (close) => [
    renderField("Title", input),
    results,
    renderButtons(close),
  ]);
  return reload();
}
