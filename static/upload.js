// The upload page: a preview and options for each file, and then one upload after the other.
"use strict";

const form = document.getElementById("upload");
const chooser = form.querySelector('input[type="file"]');
const drop = form.querySelector(".drop");
const send = document.getElementById("send");
const entries = new Map();
let count = 0;
let previews = Promise.resolve();

function bodyOf(entry, content) {
  const body = new FormData();
  for (const name of ["csrfmiddlewaretoken", "genome"]) body.set(name, form.elements[name].value);
  for (const field of entry.querySelectorAll("[name]")) body.set(field.name, field.value);
  body.set("file", content, entries.get(entry).name);
  return body;
}

function complain(entry, message) {
  const line = Object.assign(document.createElement("p"), { className: "problem", textContent: message });
  entry.querySelector("[data-preview]").replaceChildren(line);
}

async function preview(entry) {
  const file = entries.get(entry);
  if (!file || send.disabled) return;
  const body = bodyOf(entry, file.slice(0, Number(form.dataset.head)));
  body.set("whole", file.size <= Number(form.dataset.head));
  try {
    const response = await fetch(form.dataset.preview, { method: "POST", body });
    if (!response.ok || response.redirected) throw new Error();
    entry.querySelector("[data-preview]").innerHTML = await response.text();
  } catch {
    complain(entry, "There is no preview. Reload the page if you have been signed out.");
  }
}

function previewSoon(entry) {
  previews = previews.then(() => preview(entry));
}

function relabel() {
  send.textContent = entries.size > 1 ? `Upload ${entries.size} files` : "Upload";
}

function add(files) {
  for (const file of files) {
    const entry = document.getElementById("entry").content.firstElementChild.cloneNode(true);
    count += 1;
    for (const name of ["id", "for", "aria-describedby"]) {
      for (const node of entry.querySelectorAll(`[${name}]`)) node.setAttribute(name, `${node.getAttribute(name)}-${count}`);
    }
    entry.querySelector("h2").textContent = file.name;
    entry.querySelector("[data-remove]").onclick = () => {
      entries.delete(entry);
      entry.remove();
      relabel();
    };
    entry.addEventListener("change", () => previewSoon(entry));
    entry.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
      event.preventDefault();
      previewSoon(entry);
    });
    entries.set(entry, file);
    document.getElementById("files").append(entry);
    previewSoon(entry);
  }
  relabel();
}

function upload(entry, file) {
  return new Promise((resolve, reject) => {
    if (file.size > Number(form.dataset.room)) return reject("It is larger than this server or your quota allows.");
    const bar = Object.assign(entry.querySelector("progress"), { hidden: false });
    const request = new XMLHttpRequest();
    request.open("POST", location.pathname);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.onloadend = () => {
      bar.hidden = true;
      if (request.response?.url) resolve(request.response.url);
      else reject(request.response?.error ?? "The upload was interrupted. Check your connection and try again.");
    };
    request.send(bodyOf(entry, file));
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!entries.size) return chooser.click();
  send.disabled = true;
  const pages = [];
  for (const [entry, file] of entries) {
    try {
      pages.push(await upload(entry, file));
      entries.delete(entry);
      entry.remove();
    } catch (message) {
      complain(entry, message);
    }
  }
  if (!entries.size) return location.assign(pages.length === 1 ? pages[0] : form.dataset.next);
  send.disabled = false;
  relabel();
});

chooser.addEventListener("change", () => {
  add(chooser.files);
  chooser.value = "";
});
form.elements.genome.addEventListener("change", () => [...entries.keys()].forEach(previewSoon));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
