// Exact fractions of BigInts.

const abs = (whole) => (whole < 0n ? -whole : whole);

export function gcd(a, b) {
  while (b) [a, b] = [b, a % b];
  return abs(a);
}

export const bitLength = (whole) => (whole ? abs(whole).toString(2).length : 0);

export class Fraction {
  constructor(top, bottom = 1n) {
    const common = bottom === 1n ? 1n : gcd(top, bottom) * (bottom < 0n ? -1n : 1n);
    [this.top, this.bottom] = [top / common, bottom / common];
  }

  // The exact value of a float.
  static of(value) {
    let [scaled, bottom] = [Number(value), 1n];
    while (!Number.isInteger(scaled)) [scaled, bottom] = [scaled * 2, bottom * 2n];
    return new Fraction(BigInt(scaled), bottom);
  }

  // The value of a decimal such as "-1.5e3", or null if the text is none.
  static typed(text) {
    const found = /^([-+]?)(?=\.?\d)(\d{0,40})\.?(?<=\.|\d)((?<=\.)\d{0,40})?(?:e([-+]?\d{1,3}))?$/i.exec(text.replace("−", "-"));
    if (!found) return null;
    const [, sign, whole, decimals = "", exponent = 0] = found;
    return new Fraction(BigInt(sign + whole + decimals)).times(tenTo(exponent - decimals.length));
  }

  // A fraction as Python sends it, in hexadecimal.
  static sent(text) {
    const parts = text.split("/").map((part) => (part[0] === "-" ? -BigInt(`0x${part.slice(1)}`) : BigInt(`0x${part}`)));
    return new Fraction(...parts);
  }

  plus(other) {
    return new Fraction(this.top * other.bottom + other.top * this.bottom, this.bottom * other.bottom);
  }

  minus(other) {
    return this.plus(other.negative);
  }

  times(other) {
    return new Fraction(this.top * other.top, this.bottom * other.bottom);
  }

  over(other) {
    return new Fraction(this.top * other.bottom, this.bottom * other.top);
  }

  isBelow(other) {
    return this.top * other.bottom < other.top * this.bottom;
  }

  equals(other) {
    return this.top === other.top && this.bottom === other.bottom;
  }

  get negative() {
    return new Fraction(-this.top, this.bottom);
  }

  get size() {
    return this.top < 0n ? this.negative : this;
  }

  // The nearest float. The last bit of the quotient records any remainder, so that it is rounded only once.
  get float() {
    const shift = 66 - bitLength(this.top) + bitLength(this.bottom);
    const [top, bottom] = shift > 0 ? [abs(this.top) << BigInt(shift), this.bottom] : [abs(this.top), this.bottom << BigInt(-shift)];
    const size = Number((top / bottom) | (top % bottom ? 1n : 0n)) * 2 ** -Math.floor(shift / 2) * 2 ** -Math.ceil(shift / 2);
    return this.top < 0n ? -size : size;
  }
}

export const tenTo = (power) => (power < 0 ? new Fraction(1n, 10n ** BigInt(-power)) : new Fraction(10n ** BigInt(power)));

export const [ZERO, ONE] = [0, 1].map(Fraction.of);
