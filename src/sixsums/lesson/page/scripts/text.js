// Numbers and elements as the page shows them.

export const element = (id) => document.getElementById(id);

export const onClick = (id, action) => element(id).addEventListener("click", action);

export function tell(note, message, isFault = false) {
  note.textContent = message;
  note.classList.toggle("fault", isFault);
}

export function shown(value, digits = 6) {
  const rounded = Number(value.toPrecision(Math.min(Math.max(digits, 1), 17)));
  const size = Math.abs(rounded);
  const text = size && (size < 1e-4 || size >= 10 ** Math.max(digits, 9)) ? rounded.toExponential() : String(rounded);
  return text.replace("e+", "e").replace(/^-/, "−");
}

// Enough digits to tell apart values that lie within `width` of this one.
export function digitsFor(value, width, least = 4) {
  return least + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / width)) || 0);
}

// A float as a decimal that ends at a thousandth of `width` or so, which is all that a pointer can mean.
export function rounded(value, width) {
  const places = 2 - Math.floor(Math.log10(width));
  return `${Math.round(value * 10 ** places)}e${-places}`;
}
