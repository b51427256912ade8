// The upload page: a card with a preview and options for each file, and then one upload after the other.
import { Away, Sending, askOnce, bytesOf, patiently } from "./sending.js";

const form = document.getElementById("upload");
const send = document.getElementById("send");
const setup = JSON.parse(document.getElementById("setup").textContent);
const shared = [...form.querySelectorAll("select")]; // The genome and the project, since there is no card yet.
const cards = new Set();
const made = [];
let count = 0;
let previews = Promise.resolve();
let uploads = Promise.resolve();

function sizeOf(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function say(line, text, className = "help") {
  Object.assign(line, { textContent: text, className, hidden: !text });
}

// `about` has the file's name as `file`, its `size` and when it was `modified`.
// A card has no `file` while it only recalls an unfinished upload, and has `sending` from Upload until that ends.
class Card {
  constructor(about) {
    this.about = about;
    this.node = document.getElementById("entry").content.firstElementChild.cloneNode(true);
    count += 1;
    for (const name of ["id", "for", "aria-describedby"]) {
      for (const node of this.node.querySelectorAll(`[${name}]`)) node.setAttribute(name, `${node.getAttribute(name)}-${count}`);
    }
    this.part("h2").textContent = about.file;
    this.part("[data-remove]").onclick = () => this.remove();
    this.node.addEventListener("change", () => this.previewSoon());
    this.node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
      event.preventDefault();
      this.previewSoon();
    });
    cards.add(this);
    document.getElementById("files").append(this.node);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  status(text, className) {
    say(this.part("[data-status]"), text, className);
  }

  get fields() {
    const fields = [...shared, ...this.node.querySelectorAll("[name]")];
    return Object.fromEntries(fields.filter((field) => field.type !== "checkbox" || field.checked).map((field) => [field.name, field.value]));
  }

  recall() {
    const { fields, received, size } = this.about;
    for (const field of this.node.querySelectorAll("[name]")) {
      if (field.type === "checkbox") field.checked = field.name in fields;
      else field.value = fields[field.name] ?? field.value;
    }
    const state = received ? `${sizeOf(received)} of ${sizeOf(size)} arrived before the upload stopped.` : "The upload stopped before this file's turn.";
    this.status(`${state} Choose the file again to go on.`, "notice");
  }

  take(file, path) {
    Object.assign(this, { file, path });
    this.part("h2").textContent = path;
    const [{ received }, room] = [this.about, Number(form.dataset.room)];
    if (file.size > room && !received) this.status(`It has ${sizeOf(file.size)}, and there is room for ${sizeOf(room)}.`, "problem");
    else this.status(sizeOf(file.size) + (received ? `, of which ${sizeOf(received)} are on the server already` : ""));
    this.part("[data-preview]").textContent = "Reading its first rows…";
    this.previewSoon();
  }

  get mayBeSheet() {
    return this.file.size <= setup.head && setup.sheets.some((ending) => this.file.name.toLowerCase().endsWith(ending));
  }

  // The fields, and as much of the file as a preview reads.
  async head() {
    const body = new FormData();
    for (const [name, value] of Object.entries(this.fields)) body.set(name, value);
    body.set("whole", this.file.size <= setup.head);
    body.set("file", new Blob([await bytesOf(this.file, 0, setup.head)]), this.file.name);
    return body;
  }

  // The answer says whether it is a `sheet`, and whether it is too `early` to apply it.
  async askAsSheet(apply) {
    const [{ signal }, body] = [this.sending.stopping, await this.head()];
    if (apply) body.set("apply", "");
    for (const url of made) body.append("tracks", url.split("/").at(-2));
    return patiently(() => askOnce(form.dataset.sheet, { method: "POST", body }), signal);
  }

  previewSoon() {
    previews = previews.then(() => this.preview());
  }

  async preview() {
    if (!cards.has(this) || !this.file || this.sending) return;
    const place = this.part("[data-preview]");
    try {
      place.innerHTML = await askOnce(form.dataset.preview, { method: "POST", body: await this.head() });
    } catch (error) {
      if (error instanceof Away) showAway(error.message);
      place.textContent = error instanceof Away ? "There is no preview." : error.message;
    }
  }

  // Runs a step of this card's upload. After one that fails, the card is as it was before Upload.
  async attempt(step) {
    if (!this.sending) return;
    try {
      await (this.step = step(this.sending));
    } catch (error) {
      this.setSending(null);
      this.status(error.message, "problem");
      this.previewSoon();
    }
  }

  setSending(sending) {
    this.key = this.sending?.key ?? this.key;
    this.sending = sending;
    this.part("details").hidden = this.part("[data-preview]").hidden = Boolean(sending);
    this.part("[data-remove]").disabled = false;
    this.part("progress").hidden = true;
  }

  queue() {
    const report = (doing, done) => {
      const { size } = this.file;
      this.status(done < size ? `${doing}: ${sizeOf(done)} of ${sizeOf(size)}` : `${doing}…`);
      Object.assign(this.part("progress"), { hidden: false, value: done / (size || 1) });
      this.part("[data-remove]").disabled = done === size; // The track is being made.
    };
    this.setSending(new Sending(form.dataset.parts, this.file, this.fields, report));
    this.status("Waiting for its turn");
  }

  leave() {
    cards.delete(this);
    this.node.remove();
    relabel();
  }

  async remove() {
    const { sending } = this;
    sending?.stopping.abort();
    this.leave();
    await this.step?.catch(() => {});
    await this.giveUp(sending?.key ?? this.key ?? this.about.key);
  }

  async giveUp(key) {
    if (key) await patiently(() => askOnce(`${form.dataset.parts}${key}/0`, { method: "DELETE", keepalive: true }));
  }
}

const chosen = () => [...cards].filter((card) => card.file);

function relabel() {
  const ready = chosen().filter((card) => !card.sending).length;
  for (const control of [send, ...shared]) control.disabled = !ready && chosen().length > 0;
  send.textContent = send.disabled ? "Uploading…" : ready > 1 ? `Upload ${ready} files` : "Upload";
}

function showAway(cause) {
  for (const line of document.querySelectorAll("[data-away]")) line.hidden = line.dataset.away !== cause;
}

// In doubt, as when the server is away, it is no note, and gets a card.
async function isNote(file) {
  if (!RegExp(setup.mayBeNote, "i").test(file.name)) return false;
  const body = new FormData();
  body.set("file", file.slice(0, setup.noteBytes), file.name);
  return askOnce(form.dataset.note, { method: "POST", body }).then(({ note }) => note, () => false);
}

// `found` has each file with its path. Of a folder, hidden files, indexes and notes are passed over.
async function add(found) {
  const [wanted, notes] = [[], []];
  for (const [file, path] of found.sort(([, a], [, b]) => a.localeCompare(b))) {
    if (!path.includes("/")) wanted.push([file, path]);
    else if (!/\/\./.test(path) && !RegExp(setup.index).test(path)) ((await isNote(file)) ? notes : wanted).push([file, path]);
  }
  const left = found.length - wanted.length - notes.length;
  const said = [
    left && `Left out ${left} hidden or index file${left > 1 ? "s" : ""}.`,
    notes.length && `Passed over, as notes and not tracks: ${notes.map(([, path]) => path).join(", ")}.`,
    !found.length && "There are no files in that.",
  ];
  say(document.getElementById("note"), said.filter(Boolean).join(" "));
  for (const [file, path] of wanted) {
    const alike = [...cards].filter(({ about }) => about.file === file.name && about.size === file.size && about.modified === file.lastModified);
    if (alike.some((card) => card.path === path)) continue;
    const card = alike.find((card) => !card.file) ?? new Card({ file: file.name, size: file.size, modified: file.lastModified });
    const isNamesake = path.includes("/") && wanted.some(([other]) => other !== file && other.name === file.name);
    if (isNamesake) card.part("[name=name]").value ||= `${path.split("/").at(-2)}_${file.name.replace(RegExp(setup.endings, "i"), "")}`;
    card.take(file, path);
  }
  relabel();
}

async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise((...ends) => entry.file(...ends)), entry.fullPath.slice(1)]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const inner of batch) found.push(...(await filesIn(inner)));
  }
  return found;
}

async function addDropped({ items }) {
  // All are taken at once, since the browser empties the list when this function first waits.
  const dropped = [...items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  try {
    const found = await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [[file, file.name]])));
    await add(found.flat());
  } catch {
    say(document.getElementById("note"), "Your browser could not read all of that folder. Choose its files instead.", "problem");
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!chosen().length) return form.elements.file.click();
  const batch = chosen().filter((card) => !card.sending);
  for (const card of batch) card.queue();
  relabel();
  // All are announced first: what does not fit is refused at once, and the rest is recalled after a reload.
  for (const card of batch) await card.attempt((sending) => sending.announce().then(({ url }) => (card.url = url)));
  await (uploads = uploads.then(async () => {
    const sheets = [];
    for (const card of batch) {
      await card.attempt(async (sending) => {
        if (card.mayBeSheet && (await card.askAsSheet(false)).sheet) return sheets.push(card);
        made.push(card.url ?? (await sending.send()));
        card.leave();
      });
    }
    // These come last, since they need the tracks that they list. They are applied, and not kept.
    for (const card of sheets) {
      await card.attempt(async (sending) => {
        if (chosen().some((other) => !other.sending && !sheets.includes(other))) {
          throw new Error("This sample sheet waits for the other files. Upload or remove them, and press Upload again.");
        }
        while ((await card.askAsSheet(true)).early) {
          card.status("Waiting until the table's columns are read");
          await new Promise((resolve) => setTimeout(resolve, 1000));
        }
        await card.giveUp(sending.key);
        made.push(form.dataset.next);
        card.leave();
      });
    }
  }));
  relabel();
  if (made.length && !chosen().length) location.assign(made.length === 1 ? made[0] : form.dataset.next);
  else document.getElementById("done").hidden = !made.length;
});

document.getElementById("genome").addEventListener("submit", async (event) => {
  event.preventDefault();
  const [line, { genome }] = [event.target.querySelector("[role=status]"), form.elements];
  try {
    const { id, name } = await patiently(() => askOnce(event.target.action, { method: "POST", body: new FormData(event.target) }));
    if (![...genome.options].some((option) => option.value === id)) genome.add(new Option(name, id));
    genome.value = id;
    genome.dispatchEvent(new Event("change"));
    say(line, `${name} is now the chosen genome.`);
  } catch (error) {
    say(line, error.message, "problem");
  }
});

for (const chooser of document.querySelectorAll("#upload [type=file], #folder-chooser")) {
  chooser.addEventListener("change", () => {
    add([...chooser.files].map((file) => [file, file.webkitRelativePath || file.name]));
    chooser.value = "";
  });
}
document.getElementById("choose-folder").onclick = () => document.getElementById("folder-chooser").click();
form.elements.genome.addEventListener("change", () => cards.forEach((card) => card.previewSoon()));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    form.querySelector(".drop").classList.toggle("over", type === "dragover");
    if (type === "drop") addDropped(event.dataTransfer);
  });
}
document.addEventListener("away", ({ detail }) => showAway(detail));
addEventListener("beforeunload", (event) => chosen().length && event.preventDefault());
for (const about of setup.unfinished) new Card(about).recall();
