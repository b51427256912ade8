// Forms of analyses: searching the library from a picker, and saying what "Advanced" holds.
"use strict";

// Ticked boxes, or one drop-down. What is chosen always stays listed; the other tracks are those that the search finds.
function setUp(picker) {
  const [filter, groups, output, list] = ["[data-filter]", "[data-group]", "output", "[data-list]"].map((part) => picker.querySelector(part));
  const several = list.tagName !== "SELECT";
  const controlOf = (row) => row.control ?? row;
  const isChosen = (row) => (several ? row.control.checked : row.selected);
  const isTrack = (row) => "track" in row.dataset;
  let matching = Number(picker.dataset.count);
  let pending = Promise.resolve();
  let timer;

  function rowFor(id, label) {
    const row = several ? document.createElement("label") : new Option(label, id);
    if (several) row.append(Object.assign(document.createElement("input"), { type: "checkbox", name: picker.dataset.name, value: id }), ` ${label}`);
    row.dataset.track = "";
    return row;
  }

  function report() {
    const rows = [...list.children];
    const parts = several ? [`${rows.filter(isChosen).length.toLocaleString("en")} selected`] : [];
    if (matching > rows.filter(isTrack).length) parts.push(`${matching.toLocaleString("en")} match; search to see the others`);
    else if (filter.value) parts.push(`${matching} ${matching === 1 ? "matches" : "match"}`);
    output.value = parts.join(" · ");
  }

  async function load(query, tick) {
    const response = await fetch(`${picker.dataset.picker}&${new URLSearchParams(query)}`);
    if (!response.ok || response.redirected) throw new Error();
    const { count, tracks } = await response.json();
    const rows = new Map([...list.children].map((row) => [controlOf(row).value, row]));
    const found = tracks.map(([id, label]) => rows.get(id) ?? rowFor(id, label));
    const words = filter.value.toLowerCase().split(/\s+/);
    if (!query.group) {
      matching = count;
      for (const row of rows.values()) {
        if (isTrack(row) && !isChosen(row)) row.remove();
        else if (several) row.hidden = !isChosen(row) && !words.every((word) => row.textContent.toLowerCase().includes(word));
      }
    }
    const chosen = list.value;
    list.append(...found);
    if (!several) list.value = chosen;
    if (!tick) return;
    // Installed references are no tracks of the user's, so "all" takes them only if the search asks for them.
    const others = query.search ? [...rows.values()].filter((row) => !isTrack(row) && !row.hidden) : [];
    for (const row of [...found, ...others]) row.control.checked = true;
  }

  // One after another, so that a slow answer never replaces a later one. The form waits for them.
  function ask(query, tick = false) {
    clearTimeout(timer);
    picker.ariaBusy = true;
    const failed = () => (output.value = "The search failed. Reload the page.");
    const asked = (pending = pending.then(() => load(query, tick)).then(report, failed));
    asked.then(() => asked === pending && (picker.ariaBusy = false));
  }

  filter.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => ask({ search: filter.value }), 150);
  });
  filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  groups?.addEventListener("change", () => {
    ask({ group: groups.value, all: "" }, true);
    groups.value = "";
  });
  list.addEventListener("change", report);
  picker.addEventListener("click", ({ target: { dataset: { pick } } }) => {
    if (pick === "all") ask({ search: filter.value, all: "" }, true);
    if (pick !== "none") return;
    for (const row of list.children) row.control.checked = false;
    report();
  });
  list.closest("form").addEventListener("submit", (event) => {
    if (picker.ariaBusy !== "true") return;
    event.preventDefault();
    event.stopImmediatePropagation();
    pending.then(() => event.target.requestSubmit(event.submitter));
  });
  report();
}

document.querySelectorAll("[data-picker]").forEach(setUp);

// Whoever closes "Advanced" still sees what they changed in it. Back and Reload restore values, so those open it.
for (const advanced of document.querySelectorAll("[data-advanced]")) {
  const update = () => {
    const values = new FormData(advanced.closest("form"));
    const isChanged = ({ dataset }) => JSON.stringify(values.getAll(dataset.name).filter(Boolean).sort()) !== JSON.stringify(JSON.parse(dataset.default));
    const changed = [...advanced.querySelectorAll("[data-default]")].filter((field) => field.classList.toggle("changed", isChanged(field)));
    const labels = changed.map((field) => field.querySelector("legend, label").textContent.trim());
    advanced.querySelector("summary span").textContent = labels.length ? `Changed: ${labels.join("; ")}` : "";
    return labels.length > 0;
  };
  advanced.addEventListener("change", update);
  advanced.addEventListener("toggle", update);
  addEventListener("pageshow", () => setTimeout(() => (advanced.open = update() || advanced.open)));
}
