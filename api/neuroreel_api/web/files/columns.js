// Lists a text table's columns from its first rows. The service does the real reading.

const SEPARATORS = [",", ";", "\t", "|"];
const BYTE_ORDER_MARKS = { "255,254": "utf-16le", "254,255": "utf-16be" };
const NUMBER = /^[-+−$€£]?[\d.,' ]*\d(e[-+]?\d+)?%?$/i;

export const readHead = async (file) => new Uint8Array(await file.slice(0, 65_536).arrayBuffer());

/** List `{name, isFeature}` for each column; nothing for a workbook, or for another encoding. */
export function listColumns(head, encoding) {
  const lines = decode(head, encoding)
    .split(/[\r\n]+/)
    .slice(0, 40);
  const tables = SEPARATORS.map((separator) =>
    widestRows(lines.map((line) => cells(line, separator))),
  );
  const [first, ...rows] = tables.reduce((best, table) =>
    score(table) > score(best) ? table : best,
  );
  if (!rows.length || first.length < 2) return [];
  const hasHeader = !first.some((cell) => NUMBER.test(cell));
  return first.map((cell, column) => ({
    name: (hasHeader && cell) || `column ${letters(column)}`,
    // Numbers under an empty heading are row numbers, which would reveal sorted labels.
    isFeature:
      (!hasHeader || cell !== "") &&
      rows.filter((row) => NUMBER.test(row[column])).length > rows.length / 2,
  }));
}

function decode(head, encoding) {
  try {
    const marked = BYTE_ORDER_MARKS[head.subarray(0, 2)];
    return new TextDecoder(marked ?? encoding, { fatal: true }).decode(head, { stream: true });
  } catch {
    return "";
  }
}

function cells(line, separator) {
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}]*))[${separator}]`, "gy");
  const matches = (line + separator).matchAll(cell);
  return Array.from(matches, ([, quoted, bare]) => (quoted?.replaceAll('""', '"') ?? bare).trim());
}

/** Keep the rows of the commonest width. Titles and remarks fill one cell only. */
function widestRows(rows) {
  const filled = rows.filter((row) => row.filter(Boolean).length > 1);
  const groups = filled.map(({ length }) => filled.filter((row) => row.length === length));
  return groups.reduce((best, group) => (group.length > best.length ? group : best), []);
}

// The right separator leaves the most cells that are numbers, and also splits the header.
const score = (rows) => rows.length * 1000 + rows.flat().filter((cell) => NUMBER.test(cell)).length;

const letters = (column) =>
  (column >= 26 ? letters(Math.floor(column / 26) - 1) : "") +
  String.fromCharCode(65 + (column % 26));
