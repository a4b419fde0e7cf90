import { Compile } from "typebox/compile";
import { AgentMessage, type Hello, type Observed } from "../../../shared/protocol/api/agent-messages.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { LIMITS, MIB } from "../../../shared/protocol/limits.ts";

/** The agent broke the protocol, which ends its connection. */
export class ProtocolError extends UserError {}

const validator = Compile(AgentMessage);

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** The edge for all that an agent sends. */
export function parseAgentMessage(text: string): AgentMessage {
  checkShape(text);
  let message: unknown;
  try {
    message = JSON.parse(text);
  } catch {
    throw new ProtocolError("A message is not JSON.");
  }
  if (!validator.Check(message)) throw new ProtocolError("A message has an unknown type or a bad field.");
  if (message.type !== "hello" && message.type !== "observed") return message;
  const reason = faultOfNode(message, text.length);
  if (reason === undefined) return message;
  if (message.type === "hello") throw new ProtocolError(reason);
  return { type: "faulted", key: message.key, reason };
}

function faultOfNode({ facts, owed, ledger }: Hello | Observed, length: number): string | undefined {
  if (length > LIMITS.factsBytes / 3 && Buffer.byteLength(JSON.stringify([facts, owed])) > LIMITS.factsBytes)
    return `The node's facts are over the limit of ${LIMITS.factsBytes / MIB} MiB.`;
  const things = typeof ledger === "object" ? ledger.entries.map(({ thing }) => thing) : [];
  return new Set(things).size < things.length ? "The node's ledger has a thing twice." : undefined;
}

/** Before parsing, since 64 MiB of `{},` would cost the parser many seconds and gigabytes. */
function checkShape(text: string): void {
  let depth = 0;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (isInString) {
      if (code === BACKSLASH) at++;
      else if (code === QUOTE) isInString = false;
    } else if (code === QUOTE) isInString = true;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (code !== COMMA && ++depth > LIMITS.jsonDepth)
        throw new ProtocolError(`A message is nested deeper than the limit of ${LIMITS.jsonDepth} levels.`);
      if (++values > LIMITS.agentMessageValues)
        throw new ProtocolError(
          `A message holds more than the limit of ${LIMITS.agentMessageValues.toLocaleString("en-US")} values.`,
        );
    }
  }
}
