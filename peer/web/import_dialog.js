// The import dialog. "Check the file" is always a dry run, and only "Import" writes.

import { callApi } from "./api.js";
import { notifyChange } from "./changes.js";
import { renderFigure } from "./components.js";
import { openDialog, renderButtons } from "./dialog.js";
import { h, replaceContent } from "./dom.js";
import { formatCount } from "./format.js";
import { FieldError, renderForm, showFormError } from "./forms.js";
import { createImportOptions } from "./import_options.js";
import { renderMessage } from "./messages.js";
import { navigateTo } from "./router.js";
import { showToast } from "./toast.js";

const MAX_FILE_BYTES = 256 * 2 ** 20;

export function chooseFile() {
  const fileInput = h("input", { type: "file", onchange: () => openImportDialog(fileInput.files[0]) });
  fileInput.click();
}

export function acceptDrops() {
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  const isAvailable = () => !document.querySelector("body.screen, dialog[open]");
  const setHighlight = (isActive) => document.body.classList.toggle("dropping", isActive);
  addEventListener("dragover", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    setHighlight(isAvailable());
  });
  addEventListener("dragleave", () => setHighlight(false));
  addEventListener("drop", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    setHighlight(false);
    if (event.dataTransfer.files.length > 1) showToast("Drop one file at a time.");
    else if (isAvailable()) openImportDialog(event.dataTransfer.files[0]);
  });
}

function openImportDialog(file) {
  if (file.size > MAX_FILE_BYTES) return showToast("That file is too large: the limit is 256 MB.");
  const controller = new AbortController();
  const report = h("div.stack", { role: "status" });
  const importButton = h("button.primary", { type: "button", disabled: true, onclick: importFile }, "Import");
  const checkButton = h("button", "Check the file");
  const options = createImportOptions(() => (importButton.disabled = true));
  const form = renderForm(
    checkFile,
    report,
    options.element,
    renderButtons(() => dialog.close(), checkButton, importButton),
  );
  let runningImportId = null;

  const sendFile = (path, query) =>
    callApi("POST", path, { query: { ...query, name: file.name }, body: file, signal: controller.signal });

  async function checkFile() {
    const { user, ...query } = options.getQuery();
    const checkedJson = JSON.stringify(options.getQuery());
    importButton.disabled = true;
    replaceContent(report, h("p.muted", "Reading the file…"));
    const [preview, dryRun] = await Promise.allSettled([
      sendFile("/import/preview", query),
      sendFile("/import", { ...query, user, hold: true, dry_run: true }),
    ]);
    if (preview.value) options.showPreview(preview.value);
    replaceContent(report, dryRun.value && renderReport(dryRun.value));
    if (dryRun.reason) throw attributeToOption(dryRun.reason);
    importButton.disabled = checkedJson !== JSON.stringify(options.getQuery());
  }

  async function importFile() {
    const importId = (runningImportId = crypto.getRandomValues(new Uint32Array(2)).join("-"));
    replaceContent(report, h("p.muted", "Importing…"));
    form.querySelector(".buttons button").focus();
    checkButton.disabled = importButton.disabled = options.element.inert = true;
    try {
      const result = await sendFile("/import", { ...options.getQuery(), hold: true, import_id: importId });
      if (!dialog.open) return;
      runningImportId = null;
      dialog.close();
      showToast(
        `Imported: ${result.added.toLocaleString()} new, ${result.updated.toLocaleString()} updated.`,
      );
      if (result.pending) navigateTo("approve");
      notifyChange();
    } catch (error) {
      if (!dialog.open) return;
      checkButton.disabled = options.element.inert = false;
      replaceContent(report);
      showFormError(form, error);
    }
  }

  // Aborting the request is not enough, because the daemon may already have the whole file.
  async function cancelImport() {
    controller.abort();
    if (!runningImportId) return;
    await callApi("DELETE", "/import", { query: { import_id: runningImportId } });
    showToast("Cancelled. Nothing was imported.");
    notifyChange();
  }

  const dialog = openDialog(`Import ${file.name}`, () => form, cancelImport);
  dialog.classList.add("wide");
  form.requestSubmit();
}

// The daemon's message names the flag that resolves it.
function attributeToOption(error) {
  const [, flag, field] = error.message.match(/--(scale|dates|encoding|user|map)\b(?: (\w+)=)?/) ?? [];
  return flag ? new FieldError(flag === "map" ? `map:${field}` : flag, error.message) : error;
}

function renderReport(report) {
  const { layout, added, updated, unchanged, kept, skipped, pending, skipped_rows, warnings } = report;
  const leftOutCount = report.sharing?.left_out;
  const counts = { new: added, updated, unchanged, "kept as you changed them": kept, "left out": skipped };
  const notes = [
    ...skipped_rows.map(({ part, line, reason }) => `${part ? `${part}, l` : "L"}ine ${line}: ${reason}`),
    ...warnings,
  ];
  return [
    h(
      "p",
      `Read as ${layout === "spreadsheet" ? "a spreadsheet" : `an export from ${layout}`}. Nothing is imported yet.`,
    ),
    h(
      "ul.figures",
      Object.entries(counts).map(
        ([label, count]) => (count > 0 || label === "new") && renderFigure(count, label),
      ),
    ),
    pending > 0 &&
      h("p", `Next you choose what to share. Until then, ${formatCount(pending, "review")} will stay here.`),
    leftOutCount > 0 && h("p", `Not shared, for size: the oldest ${formatCount(leftOutCount, "rating")}.`),
    notes.length > 0 &&
      h(
        "ul.notes",
        { tabindex: 0, "aria-label": "Notes" },
        notes.map((note) => h("li", renderMessage(note))),
      ),
  ];
}
