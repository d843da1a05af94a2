// REST API client. It authenticates with the bearer token from the URL fragment.

export class ApiError extends Error {
  // `status` is 0 if the daemon did not answer.
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// Moves the token from the URL fragment to sessionStorage.
export function storeToken() {
  if (!location.hash.startsWith("#token=")) return;
  sessionStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", "#for-you");
}

// An array repeats its name. Empty strings, null and undefined are omitted.
export const encodeQuery = (query) =>
  new URLSearchParams(
    Object.entries(query)
      .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
      .filter(([, value]) => value !== "" && value != null),
  ).toString();

export async function sendRequest(method, path, { query = {}, body, headers, signal } = {}) {
  const response = await fetch(`/v1${path}?${encodeQuery(query)}`, {
    method,
    signal,
    cache: "no-store", // otherwise Chromium sends identical requests one at a time
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}`, ...headers },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "likemind is not running on this computer. Start it with `likemind ui`.");
  });
  if (!response.ok) throw new ApiError(response.status, (await response.json()).detail);
  return response;
}

export async function callApi(method, path, options) {
  const response = await sendRequest(method, path, options);
  return response.status === 204 ? null : response.json();
}

const startedReads = new Map();

// Identical calls in one synchronous run share a request, and its result. No write can come between them.
export function getJson(path, query = {}) {
  const key = `${path}?${encodeQuery(query)}`;
  if (!startedReads.has(key)) startedReads.set(key, callApi("GET", path, { query }));
  queueMicrotask(() => startedReads.delete(key));
  return startedReads.get(key);
}

// For `catch`: maps a 404 to null.
export const ignoreNotFound = (error) => (error.status === 404 ? null : Promise.reject(error));

// Ids go in the query, since a browser would resolve the id ".." in a path.
export const callReviewApi = (method, item, body, headers) =>
  callApi(method, "/reviews/-", { query: { item }, body, headers });

// Returns the owner's review of `item` with its `etag`, or null.
export async function findReview(item) {
  const response = await sendRequest("GET", "/reviews/-", { query: { item } }).catch(ignoreNotFound);
  return response && { ...(await response.json()), etag: response.headers.get("ETag") };
}
