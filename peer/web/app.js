// Mounts the view that the URL fragment names, and refreshes it when the peer changes.

import { ApiError, getJson, storeToken } from "./api.js";
import { renderError, renderNotices } from "./banner.js";
import { followChanges } from "./changes.js";
import { mountClub } from "./club.js";
import { renderHeading } from "./components.js";
import { h, makeLiveRenderer, replaceContent, throttle } from "./dom.js";
import { formatCount } from "./format.js";
import { acceptDrops } from "./import_dialog.js";
import { mountItem } from "./item.js";
import { mountMember } from "./member.js";
import { mountMembers } from "./members.js";
import { renderMessage } from "./messages.js";
import { mountPending } from "./pending.js";
import { mountRecommendations } from "./recommendations.js";
import { ignoreRepeatedInput } from "./repeated_input.js";
import { mountDeleted, mountReviews } from "./reviews.js";
import { getRoute, makeUrl } from "./router.js";
import { mountSearch } from "./search.js";
import { mountSetup } from "./setup.js";
import { mountSharing } from "./sharing.js";
import { clearUndoStack, enableUndoShortcut, showToast } from "./toast.js";
import { mountTogether } from "./together.js";

// By route: the view, and the tab that it belongs to. A view renders into its element from the URL's
// parameters, and returns a function that reloads its data.
const VIEWS = new Map(
  Object.entries({
    "for-you": [mountRecommendations, "for-you"],
    together: [mountTogether, "together"],
    search: [mountSearch],
    item: [mountItem],
    reviews: [mountReviews, "reviews"],
    deleted: [mountDeleted, "reviews"],
    approve: [mountPending, "reviews"],
    members: [mountMembers, "members"],
    member: [mountMember, "members"],
    sharing: [mountSharing, "sharing"],
    club: [mountClub, "club"],
  }),
);

const [main, banner, statusLine, searchForm] = ["view", "banner", "pulse", "search"].map((id) =>
  document.getElementById(id),
);
// Null while a view is shown. Otherwise the screen that replaces the views, which is also a class of <body>.
let screen = null;
let view = null;
let bannerData = {};

const updateBanner = makeLiveRenderer(
  banner,
  () => bannerData,
  ({ message, status, route }) => {
    const others = status && formatCount(status.neighbours, "other member");
    replaceContent(statusLine, status && [status.name && [h("bdi", status.name), " · "], others]);
    return [message && renderError(message), status && renderNotices(status, route)];
  },
);

// Runs one refresh at a time for each mounted view, and one more if a change arrived meanwhile.
async function refreshView() {
  const current = view;
  if (screen === "erased") return;
  current.isStale = true;
  if (current.isLoading) return;
  current.isLoading = true;
  try {
    while (current.isStale && current === view) {
      current.isStale = false;
      await loadView(current);
    }
  } finally {
    current.isLoading = false;
  }
}

async function loadView(current) {
  const [statusResult, viewResult] = await Promise.allSettled([getJson("/status"), current.reload?.()]);
  if (current !== view) return;
  const error = statusResult.reason ?? viewResult.reason;
  if (error && !(error instanceof ApiError)) throw error;
  if (error?.status === 401) return showScreen("signed-out", mountSignedOut);
  if (error?.status === 409) return showScreen("first-run", mountSetup);
  if (screen && statusResult.value) return showView();
  const { state, name, neighbours, pending } = statusResult.value ?? {};
  const status = statusResult.value && { state, name, neighbours, pending };
  // During setup, the API is down between the first-run server and the daemon.
  const isStarting = screen === "first-run" && main.querySelector("form[aria-busy]");
  bannerData = { message: !isStarting && error?.message, status, route: getRoute().name };
  updateTitle();
  await updateBanner();
}

function showScreen(name, mount) {
  if (screen === name) return;
  [screen, view, bannerData] = [name, {}, {}];
  document.body.className = `screen ${name}`;
  clearUndoStack();
  mount(main);
  updateTitle();
  updateBanner();
}

function showView() {
  if (screen === "erased") return;
  storeToken();
  const { name, parameters } = getRoute();
  const [mount, tabName] = VIEWS.get(name) ?? VIEWS.get("for-you");
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${tabName}` ? "page" : null;
  }
  if (document.activeElement !== searchForm.elements.q) {
    searchForm.elements.q.value = name === "search" ? (parameters.get("q") ?? "") : "";
  }
  document.body.className = "";
  screen = null;
  view = { reload: mount(main, parameters) };
  updateTitle();
  return refreshView();
}

// Titles and names stay out of the browser's history.
function updateTitle() {
  const heading = main.querySelector("h1");
  const title = { item: "Item", member: "Member" }[screen ? "" : getRoute().name] ?? heading?.textContent;
  document.title = `${title} · likemind`;
}

function searchClub() {
  const url = makeUrl("search", { q: searchForm.elements.q.value.trim() });
  if (document.activeElement !== searchForm.elements.q || url === location.hash) return;
  history[getRoute().name === "search" ? "replaceState" : "pushState"](null, "", url);
  showView();
}

const mountSignedOut = (parent) =>
  replaceContent(
    parent,
    renderHeading(
      "You are not signed in",
      renderMessage("Run `likemind ui`, which opens this page signed in."),
    ),
  );

const mountErased = (parent) =>
  replaceContent(
    parent,
    renderHeading(
      "Everything is erased",
      "You have left the club, and likemind has stopped. You can close this tab.",
    ),
  );

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  showView();
});
addEventListener("scroll", () => document.documentElement.classList.toggle("scrolled", scrollY > 0));
addEventListener("peerchange", refreshView);
addEventListener("peererased", () => showScreen("erased", mountErased));
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  showToast(renderMessage(event.reason.message));
});
searchForm.addEventListener("input", throttle(searchClub));
searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  searchClub();
});
ignoreRepeatedInput();
enableUndoShortcut();
acceptDrops();
showView();
followChanges();
