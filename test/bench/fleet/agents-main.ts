// A process of many agents. They are the product's own, over real sockets; only their hosts are in memory.
import { Agent } from "../../../services/agent/agent.ts";
import { createFactSource } from "../../../shared/host/facts/source.ts";
import { nodeCredential } from "../../../shared/protocol/agent-protocol.ts";
import { newSecret } from "../../../shared/protocol/ids.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { createLog, type Log } from "../../../shared/support/log.ts";
import { type FilePool, MemoryHost } from "./memory-host.ts";
import { filesOf, nodeAddress, nodeName, ROLES, type Shape } from "./workload.ts";

export interface AgentsOptions extends Shape {
  url: string;
  joinToken: string;
  nodes: number;
  /** Whether hosts start without their files. */
  bare: boolean;
}

const options: AgentsOptions = JSON.parse(process.argv[2]!);
const realFacts = await createFactSource({ classes: [], onWarning() {} }).collect();
const pool: FilePool = new Map();
const quiet = createLog("agent", "error");

function nodeOf(index: number) {
  const values = { name: nodeName(index), address: nodeAddress(index), version: 1 };
  const host = new MemoryHost(pool);
  for (const owner of options.bare ? [] : ["base", `role${index % ROLES}`]) {
    for (const { path, content } of filesOf(owner, values, options)) host.write(path, content);
  }
  const facts = {
    ...realFacts,
    hostname: values.name,
    network: { ...(realFacts.network as object), ip: values.address },
  };
  const time = realFacts.time as object;
  return {
    host,
    collectFacts: async () => ({ ...facts, time: { ...time, unix: Math.floor(Date.now() / 1000) } }),
  };
}

function startAgent(index: number) {
  const name = nodeName(index);
  const settings = {
    name,
    servers: [options.url],
    credential: nodeCredential(name, newSecret()),
    drainMs: 0,
    readJoinToken: () => options.joinToken,
    readFingerprint: () => undefined,
  };
  return new Promise<void>((connected, refused) => {
    const log: Log = Object.assign(Object.create(quiet), { info: () => connected() });
    new Agent(settings, nodeOf(index), log, []).finished.catch(refused);
  });
}

await mapConcurrently([...Array(options.nodes).keys()], 50, startAgent);
console.log("all connected");
