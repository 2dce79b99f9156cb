// A spec as text that fits in a link: JSON, deflated, in URL-safe base64.

import { transform } from "./files/streams.js";

export async function pack(spec) {
  const bytes = await transform(JSON.stringify(spec), new CompressionStream("deflate"));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(word) {
  const binary = atob(word.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  const json = await transform(bytes, new DecompressionStream("deflate"));
  return JSON.parse(new TextDecoder().decode(json));
}
