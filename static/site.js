// Small conveniences. Every form works without them.
"use strict";

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if ("back" in target.dataset) history.back();
  if ("copyLink" in target.dataset) {
    const link = target.form.querySelector("[data-share]");
    link.select();
    await navigator.clipboard.writeText(link.value);
    target.textContent = "Copied";
  }
});
