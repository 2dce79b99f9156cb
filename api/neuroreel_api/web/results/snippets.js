// A request as code that can be pasted. A key is named by its variable, never written out.

const WIDTH = 72;
const PYTHON_WORDS = new Map([
  [true, "True"],
  [false, "False"],
  [null, "None"],
]);

// Control and text-direction characters could affect a terminal, or hide what the code does.
const INVISIBLE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

// A JSON string is a Python string too.
const jsonAtom = (value) => JSON.stringify(value).replace(INVISIBLE, escape);
const pythonAtom = (value) => PYTHON_WORDS.get(value) ?? jsonAtom(value);

/** Write a value on one line if it is short or a list, and otherwise one field on each line. */
function literal(value, atom, tab, indent = "") {
  if (value === null || typeof value !== "object") return atom(value);
  if (Array.isArray(value))
    return `[${value.map((item) => literal(item, atom, tab, indent)).join(", ")}]`;
  const fields = Object.entries(value).map(
    ([name, item]) => `${atom(name)}: ${literal(item, atom, tab, indent + tab)}`,
  );
  const line = `{${fields.join(", ")}}`;
  if (indent && line.length <= WIDTH) return line;
  return `{\n${fields.map((field) => indent + tab + field).join(",\n")}\n${indent}}`;
}

export const asJson = (spec) => literal(spec, jsonAtom, "  ");

// The shell expands nothing in a quoted here-document, and no line of JSON can be the word JSON.
// The brackets keep `exit` from closing the terminal.
export const asCurl = (spec, origin, needsKey) =>
  [
    "(",
    "fail() { cat job.json >&2; exit 1; }",
    "call() {",
    "  curl -sS --fail-with-body -o job.json \\",
    ...(needsKey ? ['    -H "Authorization: Bearer $NEUROREEL_KEY" \\'] : []),
    `    -H 'Prefer: wait=30' "$@" || fail`,
    "}",
    ": > job.json",
    `call '${origin}/v1/jobs' \\`,
    "  -H 'Content-Type: application/json' \\",
    "  --data-binary @- <<'JSON'",
    asJson(spec),
    "JSON",
    `until grep -q '"done":true' job.json; do`,
    "  sleep 1",
    `  call '${origin}/v1/jobs/'"$(cut -d'"' -f4 job.json)"`,
    "done",
    `grep -q '"status":"succeeded","done"' job.json || fail`,
    `grep -o '"url":"/v1/artifacts/[^"]*' job.json | cut -d'"' -f4 |`,
    `  xargs -I{} curl -fsSO '${origin}{}'`,
    ")",
    "",
  ].join("\n");

export const asPython = (spec, origin, needsKey) =>
  [
    "# To install the client, run `pip install .` in a copy of Neuroreel's source.",
    "from neuroreel import Client",
    "",
    `spec = ${literal(spec, pythonAtom, "    ")}`,
    "",
    `with Client(${jsonAtom(origin)}) as client:${needsKey ? "  # reads NEUROREEL_KEY" : ""}`,
    "    job = client.run(spec)",
    '    client.download(job, ".")',
    "",
  ].join("\n");
