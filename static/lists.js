// Filters that apply at once, and ticking many rows. The lists work without this.
"use strict";

function countTicks() {
  for (const form of document.querySelectorAll("[data-ticks]")) {
    const boxes = [...form.querySelectorAll("tbody input[type=checkbox]")];
    const ticked = boxes.filter((box) => box.checked).length;
    const [page, all] = [form.querySelector("[data-tick-page]"), form.elements.all];
    if (!page) continue;
    page.checked = ticked > 0 && ticked === boxes.length;
    page.indeterminate = ticked > 0 && !page.checked;
    if (all && !page.checked) all.checked = false;
    form.querySelector("output").value = `${all?.checked ? all.dataset.count : ticked} ticked`;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
  if (target.matches("[data-tick-page], [name=all]")) {
    for (const box of target.form.querySelectorAll("tbody input[type=checkbox]")) box.checked = target.checked;
  }
  countTicks();
});

// Filters that are not in use stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches(".filters")) return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

addEventListener("pageshow", countTicks);
document.addEventListener("htmx:afterSettle", countTicks);
