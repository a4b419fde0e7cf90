import { Compile } from "typebox/compile";
import { AgentMessage } from "../../../shared/protocol/api/agent-messages.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { LIMITS, MIB } from "../../../shared/protocol/limits.ts";

/** The agent broke the protocol, which ends its connection. */
export class ProtocolError extends UserError {}

const validator = Compile(AgentMessage);

/** The edge for all that an agent sends. */
export function parseAgentMessage(text: string): AgentMessage {
  let message: unknown;
  try {
    message = JSON.parse(text);
  } catch {
    throw new ProtocolError("A message is not JSON.");
  }
  if (isDeeperThan(message, LIMITS.jsonDepth)) {
    throw new ProtocolError(`A message is nested deeper than the limit of ${LIMITS.jsonDepth} levels.`);
  }
  if (!validator.Check(message)) throw new ProtocolError("A message has an unknown type or a bad field.");
  if (!("facts" in message) || text.length <= LIMITS.factsBytes / 3) return message;
  if (Buffer.byteLength(JSON.stringify(message.facts)) <= LIMITS.factsBytes) return message;
  const reason = `The node's facts are over the limit of ${LIMITS.factsBytes / MIB} MiB.`;
  if (message.type === "hello") throw new ProtocolError(reason);
  return { type: "faulted", key: message.key, reason };
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(member, levels - 1));
}
