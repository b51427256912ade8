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

for (const picker of document.querySelectorAll("[data-picker]:has([data-filter])")) {
  const filter = picker.querySelector("[data-filter]");
  const labels = [...picker.querySelectorAll(".picks label")];
  const update = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const label of labels) label.hidden = !words.every((word) => label.textContent.toLowerCase().includes(word));
    picker.querySelector("output").value = `${labels.filter((label) => label.control.checked).length} selected`;
  };
  picker.querySelector("[data-group]")?.addEventListener("input", ({ target }) => {
    const ids = target.value.split(" ");
    for (const { control } of labels) control.checked ||= ids.includes(control.value);
    target.value = "";
  });
  picker.addEventListener("input", update);
  filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  picker.addEventListener("click", ({ target: { dataset: { pick } } }) => {
    if (!pick) return;
    // Installed references are no tracks of the user's, so "all" takes them only if the filter asks for them.
    const meant = ({ hidden, control }) => !hidden && (filter.value || !control.value.startsWith("@"));
    for (const label of labels) if (pick === "none" || meant(label)) label.control.checked = pick === "all";
    update();
  });
  update();
}
