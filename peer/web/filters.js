// The filters of a recommendation list. Their names are both URL and API parameters.

import { getJson } from "./api.js";
import { h, makeLiveRenderer, throttle } from "./dom.js";
import { capitalise } from "./format.js";
import {
  getValues,
  renderField,
  renderInput,
  renderOptions,
  renderSelect,
  setFieldError,
  validateForm,
  YEAR_ATTRIBUTES,
} from "./forms.js";

const OBSCURITIES = [
  [-1, "Well known"],
  ["", "A mix"],
  [1, "Hidden gems"],
];

// `onChange` is called after the owner has set valid filters.
export function createFilters(parameters, onChange) {
  const renderText = (label, name, attributes) =>
    renderField(label, renderInput(name, parameters.get(name), attributes));
  const kindSelect = h("select", { name: "kind" }, renderKinds([], parameters.get("kind")));
  const form = h(
    "form.row.filters",
    {
      "aria-label": "Filters",
      oninput: throttle(() => form.isConnected && readFilters() && onChange()),
      onsubmit: (event) => event.preventDefault(),
    },
    renderField("Kind", kindSelect),
    renderText("Author or director", "creator", { "data-max-length": 256 }),
    renderText("From year", "min_year", YEAR_ATTRIBUTES),
    renderText("To year", "max_year", YEAR_ATTRIBUTES),
    renderField(
      "How well known",
      renderSelect({ name: "obscurity" }, OBSCURITIES, parameters.get("obscurity") ?? ""),
    ),
  );
  let query = {};

  // Updates `query` and returns true, unless a value is invalid.
  function readFilters() {
    if (validateForm(form)) return false;
    const values = getValues(form);
    const [min_year, max_year] = [values.min_year, values.max_year].map((year) =>
      year ? Number(year) : null,
    );
    if (min_year !== null && max_year !== null && min_year > max_year) {
      setFieldError(form.elements.max_year, "This is before the first year.");
      return false;
    }
    query = { ...values, creator: values.creator.trim(), min_year, max_year };
    return true;
  }

  readFilters();
  return {
    element: form,
    getQuery: () => query,
    isFiltered: () => Object.values(query).some((value) => value !== "" && value !== null),
    reload: makeLiveRenderer(
      kindSelect,
      () => getJson("/kinds"),
      ({ kinds }) => renderKinds(kinds, kindSelect.value),
    ),
  };
}

function renderKinds(kinds, selectedKind) {
  const values = [...new Set([...kinds, selectedKind])].filter(Boolean);
  return renderOptions([["", "Everything"], ...values.map((kind) => [kind, capitalise(kind)])], selectedKind);
}
