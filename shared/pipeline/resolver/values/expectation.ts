import type { Json } from "../../../protocol/json.ts";
import { probeKey } from "../../../protocol/probe.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { ContentHashes } from "./content-hashes.ts";
import type { Meter } from "./budget.ts";
import { type Encoding, holdsSecret, refuseAsData, setOwn, toJson } from "./json.ts";
import { mismatch } from "./mismatch.ts";
import { utf8Text, wireText } from "./text.ts";
import { type Expectation, Secret, type Value, type ValueMap } from "./value.ts";

/** Encodes a probe and its expected fields. One that holds a secret is sealed: the host answers only yes or no. */
export function expectationOf(
  kind: string,
  subject: Value,
  fields: ValueMap,
  meter: Meter,
  hashes: ContentHashes,
): Expectation {
  const sealed = holdsSecret(subject, meter) || holdsSecret(fields, meter);
  const expected: Record<string, Json> = {};
  fields.forEach((value, field) => {
    if (value === null) return;
    refuseReservedKey(field, meter);
    const isContent = field === "content" && !(value instanceof Secret);
    setOwn(
      expected,
      field,
      isContent ? expectedContent(value, sealed ? undefined : hashes, meter) : encoded(value, meter),
    );
  });
  if (!sealed) return { probe: probeKey(kind, encoded(subject, meter)), expected };
  return {
    probe: probeKey("sealed", { kind, subject: encoded(subject, meter), expected }),
    expected: { holds: true },
  };
}

/** A hash, or in a sealed probe the text itself. */
function expectedContent(value: Value, hashes: ContentHashes | undefined, meter: Meter): string {
  if (typeof value === "string") {
    meter.budget.read(value.length, meter.span);
    return hashes?.of(value) ?? value;
  }
  const content = value instanceof Uint8Array ? (hashes?.of(value) ?? utf8Text(value)) : undefined;
  if (content === undefined)
    throw mismatch("An expected content must be a string or bytes", value, meter.span);
  return content;
}

function encoded(value: Value, meter: Meter): Json {
  if (typeof value === "string") return value;
  const encoding: Encoding = {
    other: (other) => (other instanceof Secret ? wireText(other) : refuseAsData(other, meter)),
    key: (key) => refuseReservedKey(key, meter),
  };
  return toJson(value, meter, encoding);
}

/** These keys mark placeholders in a plan. Refusing them keeps a map from facts or data from posing as one. */
export function refuseReservedKey(key: string, { span }: Meter): void {
  if (key === "$secret" || key === "$blob")
    throw new DiagnosticError("secret-misuse", `The key '${key}' is reserved.`, span);
}
