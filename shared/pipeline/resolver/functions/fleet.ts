import { sha256 } from "../../../protocol/hash.ts";
import { isSecretName } from "../../../protocol/secret-name.ts";
import { parseSelector, type Selector, SelectorError } from "../../../protocol/nodes/selector.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { quoted } from "../../diagnostics/wording.ts";
import { fromJson } from "../values/json.ts";
import { Secret, type Value } from "../values/value.ts";
import type { FunctionCall } from "./call.ts";
import { defineFunction, type FunctionTable } from "./descriptor.ts";
import type { Inputs } from "./inputs.ts";

/** The functions whose results depend on the node's place in its fleet. */
export const FLEET_FUNCTIONS: FunctionTable = {
  secret: defineFunction({ parameters: ["name"], reads: ["secrets"], evaluate: secret }),
  nodes: defineFunction({
    parameters: ["selector", "fact_paths?", "minimum?"],
    reads: ["configuration", "peers"],
    evaluate: nodes,
  }),
  spread: defineFunction({ parameters: ["count", "seed?"], reads: ["configuration"], evaluate: spread }),
};

const PEER_KEYS = ["name", "tag", "env"];
const PEER_WORK = 20;
const HASH_WORK = 40;

function secret(call: FunctionCall, { secrets }: Pick<Inputs, "secrets">): Value {
  const name = call.string(0);
  if (!isSecretName(name)) {
    throw call.refuse(0, `${quoted(name)} cannot name a secret.`, "Use letters, digits and _ . - /.");
  }
  secrets.add(name);
  return new Secret([{ name }]);
}

function spread(call: FunctionCall, { configuration }: Pick<Inputs, "configuration">): Value {
  const count = call.integer(0);
  if (count < 1) throw call.refuse(0, "spread() needs a count of 1 or more.");
  call.budget.spend(HASH_WORK, call.span);
  const hash = sha256(`${configuration.name()}\n${call.has(1) ? call.string(1) : ""}`);
  return Number.parseInt(hash.slice(0, 13), 16) % count;
}

function nodes(call: FunctionCall, inputs: Pick<Inputs, "configuration" | "peers">): Value {
  const written = call.string(0);
  const namesEnvironment = selectorOf(call).some(({ key, negated }) => key === "env" && !negated);
  const facts = (call.has(1) ? call.array(1) : []).map((path) => {
    if (typeof path !== "string")
      throw call.mismatch(1, "an array of strings, such as ['network.ip'],", path);
    return path;
  });
  const minimum = call.has(2) ? call.integer(2) : 1;
  const own = `env=${inputs.configuration.environment()}`;
  const selector = namesEnvironment ? written : written.trim() === "" ? own : `${written},${own}`;
  const peers = inputs.peers({ selector, facts });
  if (peers.length < minimum) {
    const message = `${quoted(selector)} selects ${peers.length} of the ${minimum} or more nodes that are needed.`;
    const suggestion = "A node counts once it has reported its facts. To allow none, pass a minimum of 0.";
    throw new DiagnosticError("too-few-nodes", message, call.span, { suggestion });
  }
  call.budget.spend(peers.length * (1 + facts.length) * PEER_WORK, call.span);
  return fromJson(peers);
}

function selectorOf(call: FunctionCall): Selector {
  try {
    const selector = parseSelector(call.string(0));
    const other = selector.find(({ key }) => !PEER_KEYS.includes(key));
    if (other === undefined) return selector;
    const suggestion = "A node reports its own facts, so they cannot decide who is trusted. Use a tag.";
    throw call.refuse(0, `nodes() selects by name, tag and env, not by ${other.key}.`, suggestion);
  } catch (error) {
    throw error instanceof SelectorError ? call.refuse(0, error.message) : error;
  }
}
