// The page of the lab's folders: one box ticks all the others.
"use strict";

document.querySelector("[data-all]")?.addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll("[name=paths]")) box.checked = target.checked;
});
