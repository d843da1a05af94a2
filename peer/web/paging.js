// A list that the daemon pages, with its filters and offset in the URL.

import { getJson } from "./api.js";
import { renderPager } from "./components.js";
import { h, makeLiveRenderer, throttle } from "./dom.js";
import { getValues, validateForm } from "./forms.js";
import { setParameters } from "./router.js";

const PAGE_SIZE = 50;

// `filters` are fields whose names are query parameters of `path`. `render(page, query)` gets each response.
export function createPagedList(path, parameters, filters, render) {
  let offset = Math.max(0, parseInt(parameters.get("offset")) || 0);
  const body = h("div.stack");
  const setOffset = (value) => {
    offset = value;
    if (body.isConnected) setParameters({ ...getValues(form), offset: offset || null });
    return reload();
  };
  const form = h(
    "form.row.filters",
    {
      oninput: throttle(() => validateForm(form) || setOffset(0)),
      onsubmit: (event) => event.preventDefault(),
    },
    filters,
  );

  async function loadPage() {
    const query = { ...getValues(form), offset };
    const page = await getJson(path, { ...query, n: PAGE_SIZE });
    if (query.offset === 0 || query.offset < page.total) return { page, query };
    offset = Math.max(0, Math.ceil(page.total / PAGE_SIZE) - 1) * PAGE_SIZE; // the last page has emptied
    return loadPage();
  }

  const reload = makeLiveRenderer(body, loadPage, ({ page, query }) => [
    render(page, query),
    renderPager({ offset: query.offset, total: page.total, pageSize: PAGE_SIZE }, setOffset),
  ]);
  return { elements: [form, body], reload };
}
