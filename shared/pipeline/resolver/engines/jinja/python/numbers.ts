import { JinjaError } from "../error.ts";

/** Python's integers have no bound. This one is far past an IPv6 address or a hash, and keeps each operation cheap. */
export const MAX_INTEGER_BITS = 1024;
const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS);
/** No float has a digit further from its point. */
const MAX_PLACES = 1100;

const FLOAT = /^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)$/i;
const PREFIXES: Readonly<Record<string, number>> = { "0b": 2, "0o": 8, "0x": 16 };

export function tooLarge(): JinjaError {
  return new JinjaError("this number is too large");
}

export function bounded(integer: bigint): bigint {
  if (integer >= INTEGER_BOUND || integer <= -INTEGER_BOUND) throw tooLarge();
  return integer;
}

export function magnitudeOf(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function truncated(number: bigint | number): bigint {
  if (typeof number === "bigint") return number;
  if (!Number.isFinite(number)) throw new JinjaError(`${floatText(number)} is no integer`);
  return BigInt(Math.trunc(number));
}

/** Python's `int(text, base)`, or undefined where that fails. */
export function parseInteger(text: string, base: number): bigint | undefined {
  const [, sign, written = ""] = /^([-+]?)(.*)$/s.exec(withoutSeparators(text).toLowerCase()) ?? [];
  const prefixed = PREFIXES[written.slice(0, 2).padEnd(2)];
  const radix = base === 0 ? (prefixed ?? 10) : base;
  const digits = prefixed === radix ? written.slice(2) : written;
  if (digits === "") return undefined;
  let integer = 0n;
  for (const character of digits.replace(/^0+/, "")) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    integer = bounded(integer * BigInt(radix) + BigInt(digit));
  }
  return sign === "-" ? -integer : integer;
}

/** Python's `float(text)`, or undefined where that fails. */
export function parseDecimal(text: string): number | undefined {
  const plain = withoutSeparators(text);
  if (/^[-+]?inf(?:inity)?$/i.test(plain)) return plain.startsWith("-") ? -Infinity : Infinity;
  return FLOAT.test(plain) || /^[-+]?nan$/i.test(plain) ? Number(plain) : undefined;
}

function withoutSeparators(text: string): string {
  return text.trim().replace(/(?<=[\da-z])_(?=[\da-z])/gi, "");
}

/** Python's `repr()` of a float. */
export function floatText(number: number): string {
  if (!Number.isFinite(number)) return String(number).toLowerCase().replace("infinity", "inf");
  if (Object.is(number, -0)) return "-0.0";
  const size = Math.abs(number);
  if (size >= 1e16 || (size < 1e-4 && size !== 0))
    return number.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
  return Number.isInteger(number) ? `${number}.0` : String(number);
}

/** The size of a finite number times `10 ** places`, rounded exactly, and a half to the even side. */
export function scaled(number: bigint | number, places: number): bigint {
  if (Math.abs(places) > MAX_PLACES) throw new JinjaError("this is too many digits");
  let [whole, shift] = [number, 0];
  for (; typeof whole === "number" && !Number.isInteger(whole); whole *= 2 ** 64) shift += 64;
  let [numerator, denominator] = [magnitudeOf(BigInt(whole)), 1n << BigInt(shift)];
  if (places < 0) denominator *= 10n ** BigInt(-places);
  else numerator *= 10n ** BigInt(places);
  const [quotient, twiceTheRest] = [numerator / denominator, (numerator % denominator) * 2n];
  const roundsUp = twiceTheRest > denominator || (twiceTheRest === denominator && quotient % 2n === 1n);
  return roundsUp ? quotient + 1n : quotient;
}

/** Python's `round(number, places)`. */
export function rounded(number: bigint | number, places: number): bigint | number {
  if (typeof number === "bigint")
    return places >= 0 ? number : scaled(number, places) * 10n ** BigInt(-places) * (number < 0n ? -1n : 1n);
  return Number.isFinite(number)
    ? Math.sign(number) * Number(`${scaled(number, places)}e${-places}`)
    : number;
}

/** The size of a finite number with so many decimals. */
export function fixedText(number: number, places: number): string {
  const digits = String(scaled(number, places)).padStart(places + 1, "0");
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}
