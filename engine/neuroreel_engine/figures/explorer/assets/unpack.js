// Reads the scene, and the arrays that packing.py put into it.

/** Return the numbers of a packed array, one column after another. */
async function unpackArray({ step, deflated }) {
  const bytes = Uint8Array.from(atob(deflated), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / 4;
  const values = new Float64Array(count);
  for (let i = 0, whole = 0; i < count; i++) {
    let change = 0;
    for (let plane = 0; plane < 4; plane++) change |= planes[plane * count + i] << (8 * plane);
    whole = (whole + ((change >>> 1) ^ -(change & 1))) | 0;
    values[i] = whole * step;
  }
  return values;
}

async function readScene(text) {
  const unpacking = [];
  const scene = JSON.parse(text, function (key, value) {
    if (value?.deflated) unpacking.push(unpackArray(value).then((array) => (this[key] = array)));
    return value;
  });
  await Promise.all(unpacking);
  return scene;
}
