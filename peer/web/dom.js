// DOM helpers. No HTML is parsed, so untrusted text cannot inject markup.

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

// h("button.quiet", { onclick }, "Label"). Attributes and children that are false or null are omitted.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name === "onclick") element.addEventListener("click", (event) => runExclusively(value, event));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...flattenChildren(children));
  return element;
}

// Replaces the children, and keeps the focus and the open <details>.
export function replaceContent(parent, ...children) {
  const findAll = (selector) => [...parent.querySelectorAll(selector)];
  const focused = document.activeElement;
  const hadFocus = parent !== focused && parent.contains(focused);
  const focusKey = hadFocus && getFocusKey(focused);
  const rowIndex = hadFocus ? findAll("[data-row]").indexOf(focused.closest("[data-row]")) : -1;
  const openSummaries = findAll("details[open] > summary").map(({ textContent }) => textContent);
  parent.replaceChildren(...flattenChildren(children));
  for (const summary of findAll("details > summary")) {
    summary.parentNode.open ||= openSummaries.includes(summary.textContent);
  }
  if (!hadFocus) return;
  // If the control is gone, a row gets the focus. Another button would get a repeated Enter.
  const rows = rowIndex < 0 ? [] : findAll("[data-row]");
  const target = findAll(FOCUSABLE).find((element) => getFocusKey(element) === focusKey);
  const fallback = rows[rowIndex] ?? rows.at(-1) ?? parent;
  if (!target) fallback.tabIndex = -1;
  (target ?? fallback).focus({ preventScroll: true });
}

// As `replaceContent`, for part of a live renderer's output. Its next reload renders even unchanged data.
export function patchContent(parent, ...children) {
  replaceContent(parent, ...children);
  parent.dispatchEvent(new Event("contentpatch", { bubbles: true }));
}

// Returns a function that reloads the data, and renders it unless it is unchanged or a stale response.
export function makeLiveRenderer(parent, loadData, render) {
  let renderedJson;
  let latestRequestId = 0;
  parent.addEventListener("contentpatch", () => {
    renderedJson = undefined;
    latestRequestId++; // a response on its way may predate the patch
  });
  return async () => {
    const requestId = ++latestRequestId;
    const data = await loadData();
    await pointerRelease;
    const json = JSON.stringify(data);
    if (requestId !== latestRequestId || json === renderedJson) return;
    renderedJson = json;
    replaceContent(parent, render(data));
  };
}

// Calls `callback` without delay, unless its last call was under `intervalMs` ago.
export function throttle(callback, intervalMs = 50) {
  let timer;
  let lastCallTime = -Infinity;
  const runCallback = () => {
    lastCallTime = performance.now();
    callback();
  };
  return () => {
    clearTimeout(timer);
    timer = setTimeout(runCallback, lastCallTime + intervalMs - performance.now());
  };
}

const flattenChildren = (children) =>
  children.flat(Infinity).filter((child) => child !== false && child != null);

const getFocusKey = (element) =>
  JSON.stringify([
    element.tagName,
    element.closest("[data-row]")?.dataset.row,
    element.dataset.key ?? element.name ?? "",
    element.matches("button, a, summary") && (element.ariaLabel ?? element.textContent),
    element.type === "checkbox" && element.value,
  ]);

// Ignores clicks on the element until its asynchronous `handler` has finished.
async function runExclusively(handler, event) {
  const element = event.currentTarget;
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await handler(event);
  } finally {
    element.ariaBusy = null;
  }
}

// Rendering waits while a button is pressed, because replacing the button would lose the click.
let pointerRelease = null;
addEventListener("pointerdown", ({ target }) => {
  if (!target.closest?.("a, button, label")) return;
  pointerRelease = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000); // a context menu or a drag sends no pointerup
  });
});
