import type { Json } from "../../../protocol/json.ts";
import { quoted } from "../../diagnostics/wording.ts";
import { serialized } from "../values/escaping.ts";
import { refuseAsData, toJson } from "../values/json.ts";
import { scalarText, utf8Text } from "../values/text.ts";
import { amountOf, Secret, typeOf, type Value } from "../values/value.ts";
import type { FunctionCall } from "./call.ts";
import { defineFunction, type FunctionTable, pure } from "./descriptor.ts";

export const CONVERSION_FUNCTIONS: FunctionTable = {
  type_of: pure(["value"], (call) => typeOf(call.value(0))),
  to_int: pure(["value"], toInteger),
  to_string: pure(["value"], toText),
  to_json: pure(["value"], (call) => written(call, "json", JSON.stringify)),
  to_yaml: defineFunction({ parameters: ["value"], reads: [], engine: () => "yaml", evaluate: toYaml }),
  base64: pure(["content"], base64),
  sha256: pure(["content"], sha256),
};

/** Writing YAML takes about this many times as long as writing JSON. */
const YAML_WORK_PER_CHARACTER = 20;

function toInteger(call: FunctionCall): Value {
  const value = call.value(0);
  const amount = amountOf(value);
  if (amount === undefined && typeof value !== "string") throw call.mismatch(0, "a string or a number");
  const text = amount === undefined ? call.string(0).trim() : String(Math.trunc(amount));
  if (/^[-+]?\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text) + 0;
  throw call.refuse(0, `${quoted(text)} is not an integer, or is too large to be exact.`);
}

function toText(call: FunctionCall): Value {
  const value = call.value(0);
  if (value instanceof Uint8Array) {
    call.budget.write(value.length, call.span);
    const text = utf8Text(value);
    if (text === undefined) throw call.refuse(0, "These bytes are not text in UTF-8.", "Use base64().");
    return text;
  }
  const text = scalarText(value);
  if (text === undefined) throw call.mismatch(0, "a string, a number, a boolean or bytes");
  return text;
}

function written(call: FunctionCall, format: "json" | "yaml", write: (data: Json) => string): Value {
  const { orderedMaps: ordered, escapedSecrets } = call.edition;
  const writeWith = (standIn: (secret: Secret) => string): string => {
    const other = (value: Value): Json =>
      value instanceof Secret && escapedSecrets ? standIn(value) : refuseAsData(value, call);
    return call.written(write(toJson(call.value(0), call, { ordered, other })));
  };
  return serialized(writeWith, format, call);
}

function toYaml(call: FunctionCall): Value {
  return written(call, "yaml", (data) => {
    call.budget.spend(JSON.stringify(data).length * YAML_WORK_PER_CHARACTER, call.span);
    return call.engines.get("yaml").write(data);
  });
}

function base64(call: FunctionCall): Value {
  const bytes = Buffer.from(call.content(0));
  call.budget.write(Math.ceil(bytes.length / 3) * 4, call.span);
  return bytes.toString("base64");
}

function sha256(call: FunctionCall): Value {
  const content = call.content(0);
  return call.hashes.of(typeof content === "string" ? call.string(0) : content);
}
