import { isJsonObject, type Json } from "../../../protocol/json.ts";
import type { Meter } from "./budget.ts";
import { mismatch } from "./mismatch.ts";
import { Fraction, isArray, isMap, Secret, type Value } from "./value.ts";

/** Keys are sorted, so that nothing depends on the order in which a node or a store wrote them. */
export function fromJson(json: Json): Value {
  if (typeof json === "number") return Number.isSafeInteger(json) ? json : new Fraction(json);
  if (typeof json !== "object" || json === null) return json;
  if (!isJsonObject(json)) return json.map(fromJson);
  const map = new Map<string, Value>();
  for (const key of Object.keys(json).sort()) map.set(key, fromJson(json[key] ?? null));
  return map;
}

export interface Encoding {
  /** Encodes a value that JSON has no form for. By default that is an error. */
  other?(value: Value): Json;
  /** Checks each key. */
  key?(key: string): void;
  /** Makes the object that takes a map's keys. */
  readonly newObject?: (() => object) | undefined;
  /** Whether an object lists its keys in the map's order. A plain one lists those that are integers first. */
  readonly ordered?: boolean;
}

export function toJson(value: Value, meter: Meter, encoding?: Encoding): Json {
  meter.budget.read(typeof value === "string" ? value.length : 0, meter.span);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Fraction) return value.amount;
  if (isArray(value)) return value.map((item) => toJson(item, meter, encoding));
  if (!isMap(value))
    return encoding?.other === undefined ? refuseAsData(value, meter) : encoding.other(value);
  const object = (encoding?.newObject?.() ?? {}) as Record<string, Json>;
  let mayReorder = false;
  for (const [key, item] of value) {
    meter.budget.read(key.length + 16, meter.span);
    encoding?.key?.(key);
    setOwn(object, key, toJson(item, meter, encoding));
    mayReorder ||= startsWithDigit(key);
  }
  return mayReorder && encoding?.ordered ? new Proxy(object, { ownKeys: () => [...value.keys()] }) : object;
}

function startsWithDigit(key: string): boolean {
  const code = key.charCodeAt(0);
  return code >= 0x30 && code <= 0x39;
}

export function refuseAsData(value: Value, { span }: Meter): never {
  const suggestion = value instanceof Uint8Array ? "Use to_string() or base64()." : undefined;
  throw mismatch("Data is made of strings, numbers, booleans, arrays and maps", value, span, suggestion);
}

/** Sets a key as data, even `__proto__`. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function holdsSecret(value: Value, meter: Meter): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (!isArray(value) && !isMap(value)) return value instanceof Secret;
  for (const item of value.values()) {
    meter.budget.spend(1, meter.span);
    if (holdsSecret(item, meter)) return true;
  }
  return false;
}
