// A studio's settings in the address bar: JSON, deflated, in URL-safe base64.

// Safari refuses to change the address as often as a slider moves.
const PAUSE_MS = 350;

async function transform(data, stream) {
  const output = new Blob([data]).stream().pipeThrough(stream);
  return new Uint8Array(await new Response(output).arrayBuffer());
}

async function pack(spec) {
  const bytes = await transform(JSON.stringify(spec), new CompressionStream("deflate"));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(packed) {
  const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  const json = await transform(bytes, new DecompressionStream("deflate"));
  return JSON.parse(new TextDecoder().decode(json));
}

// A click on a tab, or Back, changes the address a moment before the page hears of it.
let knownHash = location.hash;
addEventListener("hashchange", () => (knownHash = location.hash));

/** Start a new page of the browser's history. */
export function pushView(view) {
  history.pushState(null, "", (knownHash = `#${view}`));
}

export class Link {
  #fragment = null;
  #changes = 0;
  #timer;

  constructor(view, { isShown, jobId }) {
    Object.assign(this, { view, isShown, jobId });
  }

  /** Resolve to a link to `spec`. With `isBare`, the address bar names only the view. */
  async follow(spec, isBare) {
    const change = ++this.#changes;
    clearTimeout(this.#timer);
    this.#fragment = null;
    const fragment = spec && `#${this.view}/${await pack(spec)}`;
    if (change === this.#changes) {
      this.#fragment = spec && isBare ? `#${this.view}` : fragment;
      this.#timer = setTimeout(() => this.publish(), PAUSE_MS);
    }
    return new URL(fragment ?? "", location).href;
  }

  /** Write the address now. With it goes the job on show, which Back can then show again. */
  publish() {
    if (this.#fragment && this.isShown() && location.hash === knownHash)
      history.replaceState({ job: this.jobId() }, "", (knownHash = this.#fragment));
  }
}
