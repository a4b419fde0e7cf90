import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import {
  AGENT_PROTOCOL,
  CONNECT_PATH,
  type ControllerMessage,
  ENROL_PATH,
  nodeCredential,
  type ObserveRequest,
  type StageRequest,
} from "../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { newSecret } from "../../shared/protocol/ids.ts";
import { unpack } from "../../shared/store/redis/packing.ts";
import type { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

export async function createToken(fleet: Fleet, wish: object): Promise<string> {
  return (await fleet.api("POST", "/v1/tokens", wish)).token;
}

/** Asks to enrol, as an agent does. */
export async function enrol(
  fleet: Fleet,
  token: string,
  name: string,
  credential = nodeCredential(name, newSecret()),
) {
  const body = { name, credentialHash: sha256(credential) };
  const { status, body: answer } = await fleet.request("POST", ENROL_PATH, body, { token });
  return { status, error: answer.error?.[0], credential };
}

/** A new node's credential. `presets` are those of its join token. */
export async function enrolled(fleet: Fleet, name: string, presets: object = {}) {
  const { credential, error } = await enrol(
    fleet,
    await createToken(fleet, { role: "join", ...presets }),
    name,
  );
  if (error) throw new Error(error);
  return credential;
}

export const HELLO = {
  type: "hello",
  protocol: AGENT_PROTOCOL,
  version: "test",
  facts: { classes: [] },
  owed: [],
};

/** As loose as the tests that read it: each knows which type it has asked for. */
type Received = Pick<ControllerMessage, "type"> & Omit<StageRequest, "type"> & Omit<ObserveRequest, "type">;

/** A node's socket in a test's hands, which can say anything. It ends with the test. */
export class FakeAgent {
  readonly closed: Promise<{ code: number; reason: string }>;
  /** For bytes that no WebSocket library would send. */
  wire!: Writable;
  readonly #unread: Received[] = [];

  static async dial(url: string, credential: string) {
    const headers = { authorization: `Bearer ${credential}` };
    const agent = new FakeAgent(new WebSocket(url.replace("http", "ws") + CONNECT_PATH, { headers }));
    await once(agent.socket, "open");
    return agent;
  }

  static async connect(url: string, credential: string, hello: object = {}) {
    const agent = await FakeAgent.dial(url, credential);
    agent.send({ ...HELLO, ...hello });
    await agent.next("welcome");
    return agent;
  }

  private constructor(readonly socket: WebSocket) {
    socket
      .on("error", () => {})
      .on("message", (data: Buffer) => this.#unread.push(JSON.parse(data.toString())));
    socket.on("upgrade", (response) => (this.wire = response.socket));
    this.closed = new Promise((resolve) =>
      socket.on("close", (code, reason) => resolve({ code, reason: reason.toString() })),
    );
    onTestFinished(() => socket.terminate());
  }

  send(message: object) {
    this.socket.send(JSON.stringify(message));
  }

  async next(...types: string[]) {
    const message = await until(`the server sends ${types.join(" or ")}`, () =>
      this.#unread.find(({ type }) => types.includes(type)),
    );
    this.#unread.splice(this.#unread.indexOf(message), 1);
    return message;
  }

  /** Answers every request to observe, and returns the first other message of a run. */
  async observe(facts: object = HELLO.facts) {
    let probes: readonly string[] = [];
    for (;;) {
      const message = await this.next("observe", "stage", "end");
      if (message.type !== "observe") return message;
      probes = message.probes ?? probes;
      this.send({
        type: "observed",
        key: message.key,
        facts,
        owed: [],
        observations: probes.map(() => ({})),
      });
    }
  }
}

/** Every key and value in Redis, as it is and uncompressed. */
export async function redisContents({ store: { redis } }: Fleet) {
  const READERS: Record<string, string[]> = {
    string: ["GET"],
    hash: ["HGETALL"],
    list: ["LRANGE", "0", "-1"],
    set: ["SMEMBERS"],
    zset: ["ZRANGE", "0", "-1"],
    stream: ["XRANGE", "-", "+"],
    none: ["GET"],
  };
  const texts: string[] = [];
  // Automatic pipelining knows commands by their own methods only.
  const pipeline = () => redis.pipeline();
  for (const key of await redis.keys("*")) {
    const [command, ...args] = READERS[await redis.type(key)]!;
    const [[error, reply]] = (await pipeline()
      .callBuffer(command!, key, ...args)
      .exec()) as [[Error | null, unknown]];
    if (error) throw error;
    const values = [reply].flat(Infinity).filter((value) => Buffer.isBuffer(value));
    texts.push(key, ...values.map((value) => (value[0] === 1 ? unpack(value) : value).toString()));
  }
  return texts.join("\n");
}

export function directoryContents(directory: string) {
  const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}
