// Small conveniences. Every form works without them.
"use strict";

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The server acts on a form once however often it comes. But a browser shows only the last answer, and only the first
// one holds a new token or says what was done. So a second click is dropped while the first is on its way.
let sentAt = new WeakMap();
addEventListener("pageshow", () => (sentAt = new WeakMap()));
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.timeStamp - sentAt.get(event.target) < 10_000) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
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
