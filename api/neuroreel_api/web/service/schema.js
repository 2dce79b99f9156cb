// What the OpenAPI document says of a spec's fields: the page has no defaults or bounds of its own.

import { isObject } from "../values.js";

let schemas, formats;

/** `installed` lists the formats that this service can make. The document names them all. */
export function useDocument(document, installed) {
  [schemas, formats] = [document.components.schemas, installed];
}

export const canMake = (output) => formats.includes(output.split(".").pop());

/** List the schemas that a value may have, each with its name if it has one. Null is left out. */
export function alternatives(node) {
  if (node.$ref) {
    const name = node.$ref.split("/").pop();
    return alternatives({ ...schemas[name], name });
  }
  const union = node.anyOf ?? node.oneOf;
  return union ? union.flatMap(alternatives) : node.type === "null" ? [] : [node];
}

/** Return the fields, such as `"name": "mnist"`, that say which schema an object has. */
export const tags = ({ properties = {} }) =>
  Object.fromEntries(
    Object.entries(properties).flatMap(([name, field]) =>
      "const" in field ? [[name, field.const]] : [],
    ),
  );

function fits(schema, value) {
  if (Array.isArray(value)) return schema.type === "array";
  if (!isObject(value)) return schema.type !== "array" && schema.type !== "object";
  return (
    schema.type === "object" &&
    (schema.required ?? []).every((name) => name in value) &&
    (!schema.properties || Object.keys(value).every((name) => name in schema.properties)) &&
    Object.entries(tags(schema)).every(([name, tag]) => value[name] === tag)
  );
}

function schemaOf(node, value) {
  const all = alternatives(node);
  return all.find((schema) => fits(schema, value)) ?? all[0];
}

export const steps = (pointer) => pointer.split("/").slice(1);

/**
 * Describe the field at a JSON pointer: its `value`, default (`fallback`), `schema` and `help`.
 * Return undefined if this spec has no such field.
 */
export function describe(spec, pointer) {
  const [root] = alternatives({ $ref: schemas.Spec.discriminator.mapping[spec.kind] });
  let field = { given: spec, value: spec, schema: root };
  for (const step of steps(pointer)) {
    const node = field.schema.items ?? field.schema.properties?.[step];
    if (!node) return undefined;
    const given = field.given?.[step];
    const fallback = (field.given ? node.default : field.fallback?.[step]) ?? undefined;
    const value = given ?? fallback;
    const schema = schemaOf(node, value);
    const required = field.schema.required?.includes(step) || "const" in node;
    field = {
      node,
      given,
      fallback,
      value,
      schema,
      required,
      help: node.description ?? schema.description,
    };
  }
  return field;
}

export const helpOf = (name) => schemas[name].description;

/** List the names that a field accepts, whether it takes one of them or several. */
export const choices = ({ node }) =>
  alternatives(node)
    .map((schema) => schema.enum ?? schema.items?.enum)
    .find(Boolean);

/** Return a message if a number is outside a schema's bounds. */
export function outOfBounds(number, schema) {
  if (!Number.isFinite(number)) return "Enter a number.";
  if (schema.type === "integer" && !Number.isInteger(number)) return "Enter a whole number.";
  const show = (bound) => bound.toLocaleString("en", { maximumFractionDigits: 10 });
  if (number < schema.minimum) return `Enter ${show(schema.minimum)} or more.`;
  if (number > schema.maximum) return `Enter ${show(schema.maximum)} or less.`;
  if (number <= schema.exclusiveMinimum) return `Enter more than ${show(schema.exclusiveMinimum)}.`;
  if (number >= schema.exclusiveMaximum) return `Enter less than ${show(schema.exclusiveMaximum)}.`;
  return "";
}
