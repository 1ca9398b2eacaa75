// Numbers and elements as the page shows them.

export const element = (id) => document.getElementById(id);

export function shown(value, digits = 6) {
  const rounded = Number(value.toPrecision(Math.min(Math.max(digits, 1), 17)));
  const size = Math.abs(rounded);
  const text = size && (size < 1e-4 || size >= 1e15) ? rounded.toExponential() : String(rounded);
  return text.replace("e+", "e").replace(/^-/, "−");
}

// Enough digits to tell apart values that lie within `width` of this one.
export function digitsFor(value, width, least = 4) {
  return least + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / width)) || 0);
}

export function equation(slope, intercept, digits) {
  return `y = ${shown(slope, digits)} x ${intercept < 0 ? "−" : "+"} ${shown(Math.abs(intercept), digits)}`;
}
