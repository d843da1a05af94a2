// The buttons that change one review. Each writes an explicit value, never a toggle, and offers Undo.

import { callApi, callReviewApi, findReview } from "./api.js";
import { notifyChange } from "./changes.js";
import { renderAction, renderBadge } from "./components.js";
import { confirmAction } from "./dialog.js";
import { h } from "./dom.js";
import { deleteDraft } from "./drafts.js";
import { openEditor } from "./editor.js";
import { getTitle } from "./format.js";
import { offerUndo } from "./toast.js";

export const describeAction = (item, outcome) => [h("bdi", getTitle(item)), ` ${outcome}.`];

// For an item that the owner has not finished. `onStatusSaved` gets its id and its new status.
export function renderChoices(item, status, onStatusSaved) {
  const title = getTitle(item);
  const chooseStatus = (newStatus) => () => setStatus(item, newStatus, onStatusSaved);
  return [
    status === "wanted"
      ? renderBadge("On your list", ".ok")
      : renderAction("Want", title, chooseStatus("wanted")),
    renderAction("Rate", title, () => openEditor(item, { isFinished: true })),
    status !== "dismissed" && renderAction("Not interested", title, chooseStatus("dismissed"), ".quiet"),
  ];
}

export const renderReviewActions = (review) => [
  renderAction("Edit", getTitle(review), () => openEditor(review)),
  renderPrivacyAction(review),
  renderDeleteAction(review),
];

// "Share" takes the position of "Make private", so it asks first: no second click can publish a review.
export function renderPrivacyAction(review) {
  const title = getTitle(review);
  if (!review.private) return renderAction("Make private", title, () => setPrivate(review, true));
  const explanation = ["Members will get ", h("cite", title), " and your stars, once you have finished it."];
  const confirmSharing = () =>
    confirmAction("Share this private review?", explanation, "Share", () => setPrivate(review, false));
  return renderAction("Share", title, confirmSharing);
}

export const renderDeleteAction = (review) =>
  renderAction("Delete", getTitle(review), () => deleteReview(review), ".quiet");

export const restoreReview = (item) => callApi("DELETE", "/deleted/-", { query: { item } });

async function setStatus(item, status, onSaved) {
  const previous = await findReview(item.item);
  if (previous?.status === status || previous?.status === "done") return notifyChange(); // the row was stale
  const saved = await (previous
    ? callReviewApi("PATCH", item.item, { status })
    : callReviewApi("PUT", item.item, { status }, { "If-None-Match": "*" }));
  onSaved?.(item.item, status);

  async function undo() {
    const current = await findReview(saved.item);
    if (current?.status !== status) return; // the owner has since rated or deleted it
    const isBookmark = !previous && !current.rating && !current.text;
    await (isBookmark
      ? callReviewApi("DELETE", saved.item)
      : callReviewApi("PATCH", saved.item, { status: previous?.status ?? "unknown" }));
  }
  offerUndo(describeAction(item, status === "wanted" ? "is on your list" : "will not come up again"), undo);
}

async function setPrivate(review, isPrivate) {
  const previous = await findReview(review.item);
  if (!previous || previous.private === isPrivate) return notifyChange(); // the row was stale
  await callReviewApi("PATCH", review.item, { private: isPrivate });
  offerUndo(describeAction(review, isPrivate ? "is private" : "is no longer private"), () =>
    callReviewApi("PATCH", review.item, { private: !isPrivate, pending: previous.pending }),
  );
}

async function deleteReview(review) {
  if (!(await findReview(review.item))) return notifyChange(); // the row was stale
  await callReviewApi("DELETE", review.item);
  deleteDraft(review.item);
  offerUndo(describeAction(review, "is deleted"), () => restoreReview(review.item));
}
