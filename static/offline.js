// In the offline report, all pages are in one file and the address is kept after the #.
"use strict";

const pages = new Map([...document.querySelectorAll("[data-address]")].map((page) => [sorted(page.dataset.address), page]));

function sorted(address) {
  const query = new URLSearchParams(address);
  query.sort();
  return `?${query}`;
}

function show() {
  const wanted = pages.get(sorted(location.hash.slice(1))) ?? pages.get("?");
  for (const page of pages.values()) page.hidden = page !== wanted;
  epigraph.drawAll();
}

epigraph.go = (address) => {
  document.getElementById("absent").hidden = pages.has(sorted(address));
  if (pages.has(sorted(address))) location.hash = sorted(address);
  scrollTo(0, 0);
};

for (const anchor of document.querySelectorAll('a[href^="?"]')) {
  const address = sorted(anchor.getAttribute("href"));
  if (pages.has(address)) anchor.href = `#${address}`;
  else anchor.removeAttribute("href");
}
addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
});
show();
