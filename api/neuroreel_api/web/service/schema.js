// What the OpenAPI document says of a spec's fields: the page has no defaults or bounds of its own.

let schemas, formats;

/** `installed` lists the formats that this service can make. The document names them all. */
export function useDocument(document, installed) {
  [schemas, formats] = [document.components.schemas, installed];
}

export const canMake = (output) => formats.includes(output.split(".").pop());

/** List the forms that a value may take, each with its name if it has one. Null is left out. */
export function alternatives(node) {
  if (node.$ref) {
    const name = node.$ref.split("/").pop();
    return alternatives({ ...schemas[name], name });
  }
  const union = node.anyOf ?? node.oneOf;
  return union ? union.flatMap(alternatives) : node.type === "null" ? [] : [node];
}

/** Return the fields, such as `"name": "mnist"`, that say which form an object has. */
export const tags = ({ properties = {} }) =>
  Object.fromEntries(
    Object.entries(properties).flatMap(([name, field]) =>
      "const" in field ? [[name, field.const]] : [],
    ),
  );

function fits(form, value) {
  if (Array.isArray(value)) return form.type === "array";
  if (!value || typeof value !== "object") return form.type !== "array" && form.type !== "object";
  return (
    form.type === "object" &&
    (form.required ?? []).every((name) => name in value) &&
    (!form.properties || Object.keys(value).every((name) => name in form.properties)) &&
    Object.entries(tags(form)).every(([name, tag]) => value[name] === tag)
  );
}

function formOf(node, value) {
  const forms = alternatives(node);
  return forms.find((form) => fits(form, value)) ?? forms[0];
}

export const steps = (pointer) => pointer.split("/").slice(1);

/**
 * Describe the field at a JSON pointer: its `value`, default (`fallback`), `form` and `help`.
 * Return undefined if this spec has no such field.
 */
export function describe(spec, pointer) {
  const [root] = alternatives({ $ref: schemas.Spec.discriminator.mapping[spec.kind] });
  let field = { given: spec, value: spec, form: root };
  for (const step of steps(pointer)) {
    const node = field.form.items ?? field.form.properties?.[step];
    if (!node) return undefined;
    const given = field.given?.[step];
    const fallback = (field.given ? node.default : field.fallback?.[step]) ?? undefined;
    const value = given ?? fallback;
    const form = formOf(node, value);
    const required = field.form.required?.includes(step) || "const" in node;
    field = {
      node,
      given,
      fallback,
      value,
      form,
      required,
      help: node.description ?? form.description,
    };
  }
  return field;
}

export const describeForm = (name) => schemas[name].description;

/** List the names that a field accepts, whether it takes one of them or several. */
export const choices = ({ node }) =>
  alternatives(node)
    .map((form) => form.enum ?? form.items?.enum)
    .find(Boolean);

/** Return a message if a number is outside a form's bounds. */
export function outOfBounds(number, form) {
  if (!Number.isFinite(number)) return "Enter a number.";
  if (form.type === "integer" && !Number.isInteger(number)) return "Enter a whole number.";
  const show = (bound) => bound.toLocaleString("en", { maximumFractionDigits: 10 });
  if (number < form.minimum) return `Enter ${show(form.minimum)} or more.`;
  if (number > form.maximum) return `Enter ${show(form.maximum)} or less.`;
  if (number <= form.exclusiveMinimum) return `Enter more than ${show(form.exclusiveMinimum)}.`;
  if (number >= form.exclusiveMaximum) return `Enter less than ${show(form.exclusiveMaximum)}.`;
  return "";
}
