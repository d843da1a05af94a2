// The review editor. It always starts from the stored review, and keeps unsaved edits as a draft.

import { callApi, callReviewApi, findReview, getJson } from "./api.js";
import { notifyChange } from "./changes.js";
import { renderAction } from "./components.js";
import { openDialog, renderButtons } from "./dialog.js";
import { h, makeLiveRenderer, throttle } from "./dom.js";
import { deleteDraft, loadDraft, saveDraft } from "./drafts.js";
import { parseValues, readValues, renderReviewFields, writeValues } from "./editor_fields.js";
import { getTitle } from "./format.js";
import { renderForm } from "./forms.js";
import { showToast } from "./toast.js";

const MAX_SUGGESTIONS = 3;
const DRAFT_NOTICE = "This is your unsaved draft.";
const EXISTING_NOTICE = "You already have a review of this. Here it is, with anything that you just typed.";
const CONFLICT_NOTICE = "This review changed while you were editing. Check it, and save again.";

// `item` describes what to review, or is omitted for a title to be typed. `isFinished` preselects that status.
export async function openEditor(item = {}, { isFinished = false, notice = DRAFT_NOTICE } = {}) {
  const stored = item.item ? await findReview(item.item) : null;
  if (document.querySelector("dialog[open]")) return;
  const itemId = stored?.item ?? item.item ?? "";
  const { title, creator, kind, year } = item;
  const suggestions = h("div", { "aria-live": "polite" });
  const draft = loadDraft(itemId);
  const hasNotice = Object.keys(draft).length > 0 || notice !== DRAFT_NOTICE;
  const noticeElement = h(
    "p.caution.tools",
    { hidden: !hasNotice },
    h("span", notice),
    h("button", { type: "button", onclick: discardDraft }, "Discard my changes"),
  );
  const form = renderForm(
    submit,
    noticeElement,
    renderReviewFields(stored ?? { title, creator, kind, year }, itemId, suggestions),
    renderButtons(() => dialog.close(), h("button.primary", "Save")),
  );
  const storedValues = readValues(form);
  const initialValues = { ...storedValues, ...(isFinished && { status: "done" }) };
  const getEdits = (baseValues) =>
    Object.fromEntries(
      Object.entries(readValues(form)).filter(([name, value]) => value !== baseValues[name]),
    );
  writeValues(form, { ...initialValues, ...draft });
  for (const type of ["input", "change"]) {
    form.addEventListener(type, () => saveDraft(itemId, getEdits(initialValues)));
  }
  const dialog = openDialog(stored ? "Edit review" : "Write a review", () => form);
  form.elements[!itemId ? "title" : isFinished ? "rating" : "text"].focus();
  if (!itemId) form.elements.title.addEventListener("input", throttle(makeSuggester()));

  function discardDraft() {
    deleteDraft(itemId);
    writeValues(form, initialValues);
    noticeElement.hidden = true;
    form.elements.title.focus();
  }

  function makeSuggester() {
    const renderSuggestion = (match) =>
      h(
        "p.tools",
        h(
          "span",
          "You already have ",
          h("cite", getTitle(match)),
          match.creator && [" by ", h("bdi", match.creator)],
        ),
        renderAction("Edit that review", getTitle(match), () => switchToReview(match.item, EXISTING_NOTICE)),
      );
    const loadMatches = () => searchOwnItems(form.elements.title.value, MAX_SUGGESTIONS);
    return makeLiveRenderer(suggestions, loadMatches, (matches) => matches.map(renderSuggestion));
  }

  // Reopens the editor on the stored review of `target`. Neither its text nor the typed text is lost.
  async function switchToReview(target, message) {
    const { title, creator, kind, year, ...opinion } = getEdits(storedValues);
    const edits = { ...loadDraft(target), ...(itemId ? getEdits(storedValues) : opinion) };
    const currentText = (await findReview(target))?.text ?? "";
    if (edits.text && currentText !== (stored?.text ?? "") && !edits.text.includes(currentText)) {
      edits.text = `${currentText}\n\n${edits.text}`;
    }
    deleteDraft(itemId);
    saveDraft(target, edits);
    dialog.close();
    await openEditor({ ...item, item: target }, { isFinished: !itemId || isFinished, notice: message });
  }

  async function submit() {
    const fields = parseValues(stored ? getEdits(storedValues) : readValues(form));
    const match = !itemId && (await findSameItem(fields));
    if (match) return switchToReview(match.item, EXISTING_NOTICE);
    let saved;
    try {
      saved = await writeReview(stored, itemId, fields);
    } catch (error) {
      if (error.status === 412) return switchToReview(itemId, CONFLICT_NOTICE);
      const existingId = error.message.match(/ already: edit (.+?)(, or give .*)?$/s)?.[1];
      if (existingId) return switchToReview(existingId, EXISTING_NOTICE);
      throw error;
    }
    deleteDraft(itemId);
    dialog.close();
    showToast("Saved ", h("bdi", getTitle(saved)), saved.private ? ", as private." : ".");
    notifyChange();
  }
}

function writeReview(stored, itemId, fields) {
  const today = new Date().toLocaleDateString("sv");
  if (stored) {
    const body = { ...fields, ...(fields.status === "done" && { date: today }) };
    return callReviewApi("PATCH", itemId, body, { "If-Match": stored.etag });
  }
  // `private: false` would override an earlier decision or a rule.
  const body = { ...fields, private: fields.private || undefined, date: today };
  return itemId
    ? callReviewApi("PUT", itemId, body, { "If-None-Match": "*" })
    : callApi("POST", "/reviews", { body });
}

async function searchOwnItems(title, n) {
  const q = title.trim().slice(0, 512);
  return q.length > 1 ? (await getJson("/items", { q, n, own: true })).items : [];
}

// The daemon refuses a second review of a finished item, but would replace the text of an unfinished one.
async function findSameItem(fields) {
  const isCompatible = (match, name) =>
    !fields[name] || !match[name] || `${fields[name]}`.toLowerCase() === `${match[name]}`.toLowerCase();
  return (await searchOwnItems(fields.title, 20)).find(
    (match) =>
      match.match === "title" && ["creator", "year", "kind"].every((name) => isCompatible(match, name)),
  );
}
