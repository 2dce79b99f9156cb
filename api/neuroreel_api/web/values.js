// Tests on JSON values.

export const isObject = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value);

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
