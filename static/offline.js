// In the offline report, all pages are in one file and the address is kept after the #.
"use strict";

const pages = [...document.querySelectorAll("[data-address]")];
// A page may go by several addresses, such as with and without its default choices.
const addresses = new Map(Object.entries(JSON.parse(document.getElementById("addresses").textContent)).map(([other, own]) => [sorted(other), own]));

function sorted(address) {
  const query = new URLSearchParams(address);
  query.sort();
  return `?${query}`;
}

function show() {
  const wanted = addresses.get(sorted(location.hash.slice(1))) ?? "?";
  for (const page of pages) page.hidden = page.dataset.address !== wanted;
  epigraph.drawAll();
}

epigraph.holds = (address) => addresses.has(sorted(address));
epigraph.go = (address) => epigraph.holds(address) && (location.hash = address);

for (const anchor of document.querySelectorAll('a[href^="?"]')) anchor.href = `#${anchor.getAttribute("href")}`;
addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
});
show();
