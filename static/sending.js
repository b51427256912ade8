// Sending a file in parts. A request that finds no server, or no session, is repeated until it does.

const PART_BYTES = 2 ** 23;
const PART_SECONDS = 90;
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit += 1) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
let partBytes = PART_BYTES;

// A request that may succeed later. Its message is "connection" or "session".
export class Away extends Error {}

export async function askOnce(address, settings) {
  // From the cookie, since signing in again changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  const headers = { Accept: "application/json", "X-CSRFToken": token };
  let response, text;
  try {
    response = await fetch(address, { ...settings, headers, redirect: "manual" });
    text = await response.text();
  } catch {
    throw new Away("connection");
  }
  if (response.type === "opaqueredirect" || response.status === 401) throw new Away("session");
  if (response.status === 403 && !token) throw new Away("session");
  if ([408, 429, 502, 503, 504].includes(response.status)) throw new Away("connection");
  const answer = response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : text;
  if (response.ok) return answer;
  const cause = response.status === 413 ? "The proxy before the server takes nothing so large" : "The server refused it";
  throw new Error(answer.error ?? `${cause} (status ${response.status}). Tell the administrator.`);
}

// The page hears through the event "away" what is being waited for, and with null that the wait is over.
export async function patiently(step, signal) {
  const tell = (detail) => document.dispatchEvent(new CustomEvent("away", { detail }));
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    signal?.throwIfAborted();
    let waitingFor = null;
    try {
      return await step();
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof Away)) throw error;
      waitingFor = error.message;
    } finally {
      tell(waitingFor);
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal?.aborted) tell(null);
  }
}

export async function bytesOf(file, start, end) {
  try {
    return new Uint8Array(await file.slice(start, end).arrayBuffer());
  } catch {
    throw new Error("This file has changed or moved since you chose it. Remove it, and choose it again.");
  }
}

export class Sending {
  // `fields` are the genome and the read options. `report` is told what is going on, and how many bytes are done.
  constructor(address, file, fields, report) {
    Object.assign(this, { address, file, fields, report, stopping: new AbortController(), crc: -1, summed: 0 });
  }

  // The server holds room for the file, or refuses it, before any of it is sent.
  async announce() {
    const { name, size, lastModified } = this.file;
    const body = new URLSearchParams({ ...this.fields, file: name, size, modified: lastModified });
    if (this.summed === size) body.set("crc32", ~this.crc >>> 0);
    // It is never broken off halfway, so that `key` is known when the upload is to be removed.
    const state = await patiently(() => askOnce(this.address, { method: "POST", body }), this.stopping.signal);
    this.key = state.key ?? this.key;
    return state;
  }

  // Gives the address of the new track.
  async send() {
    const { size } = this.file;
    for (;;) {
      const state = await this.announce();
      if (state.url) return state.url;
      // What is there already is summed too, so that a file which has changed since is noticed.
      await this.sumUpTo(state.compare ? size : state.received, "Comparing with what is on the server");
      if (state.compare) continue;
      for (let { received } = state; received < size; ) {
        this.report("Uploading", received);
        const end = Math.min(received + partBytes, size);
        [{ received }] = await Promise.all([this.sendPart(received, end), this.sumUpTo(end)]);
      }
      await this.sumUpTo(size);
      this.stopping.signal.throwIfAborted();
      this.report("Checking that all of it arrived", size);
    }
  }

  async sendPart(start, end) {
    const bytes = await bytesOf(this.file, start, end);
    return patiently(async () => {
      const limit = AbortSignal.timeout(PART_SECONDS * 1000);
      const signal = AbortSignal.any([this.stopping.signal, limit]);
      try {
        const body = new Blob([bytes.subarray(0, partBytes)]);
        return await askOnce(`${this.address}${this.key}/${start}`, { method: "PUT", body, signal });
      } finally {
        if (limit.aborted) partBytes = Math.max(partBytes / 4, 2 ** 15); // The line is slow, or silently dead.
      }
    }, this.stopping.signal);
  }

  async sumUpTo(end, doing) {
    while (this.summed < end) {
      this.stopping.signal.throwIfAborted();
      if (doing) this.report(doing, this.summed);
      const bytes = await bytesOf(this.file, this.summed, Math.min(this.summed + PART_BYTES, end));
      if (!bytes.length) throw new Error("This file has become shorter. Remove it, and choose it again.");
      let { crc } = this;
      for (let at = 0; at < bytes.length; at += 1) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
      Object.assign(this, { crc, summed: this.summed + bytes.length });
    }
  }
}
