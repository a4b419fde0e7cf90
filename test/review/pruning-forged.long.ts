import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { renderMarkdown } from "../../services/cli/previews/markdown.ts";
import { renderPreview } from "../../services/cli/previews/text.ts";
import { parseAgentMessage } from "../../services/controller/agents/messages.ts";
import { CLOSE, CONTENT_PATH } from "../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { CAPABILITIES } from "../../shared/stdlib/registry.ts";
import { file, PrunedSite } from "../fleet/pruned-site.ts";
import { mutations } from "../security/mutations.ts";
import { enrolled, FakeAgent, HELLO } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";

const STAYING = file("a") + file("b");

let fleet: Fleet;
let site: PrunedSite;
beforeAll(async () => {
  fleet = await Fleet.start();
  site = new PrunedSite(fleet, "web");
  await site.addNode();
  await site.run(STAYING + file("dropped"));
});
afterAll(() => fleet.stop());
afterEach(goodNodeIsPreviewed);

/** Whatever another node has sent, this one's removal is shown, in every format. */
async function goodNodeIsPreviewed() {
  const view = await site.preview(STAYING);
  const own = view.groups.find(({ nodes }) => nodes.includes(site.node));
  expect(own).toMatchObject({ outcome: "changed", nodes: [site.node], steps: [{ takesBack: true }] });
  expect(view.massRemoval?.nodes ?? []).not.toContain(site.node);
  for (const text of [renderPreview(view, (_, plain) => plain), renderMarkdown(view)]) {
    expect(text).toContain("/dropped");
    expect(text).not.toContain("\u001b");
  }
}

const entry = (thing: string, holder: object = {}, more: object = {}) => ({
  thing,
  holders: { site: { declaration: "file['x']", ...holder } },
  before: { type: "absent" },
  left: { type: "file" },
  ...more,
});

const observed = (ledger: unknown, key = "", observations: unknown[] = []) => ({
  type: "observed",
  key,
  facts: HELLO.facts,
  owed: [],
  observations,
  ledger,
});

/** A node whose policy is empty and prunes. */
async function forger(name: string) {
  const credential = await enrolled(fleet, name, { environments: ["web"] });
  const agent = await FakeAgent.connect(fleet.url, credential, { capabilities: CAPABILITIES });
  await fleet.assign(site.files(""), [name], "web");
  let probes: readonly string[] = [];
  /** Starts a run, and gives its first message that does not ask to observe. */
  async function show(
    ledger: unknown,
    answer: (probe: string) => unknown = () => ({ verdict: "removable" }),
  ) {
    const id = await fleet.queue(name, { allowMassRemoval: true });
    for (;;) {
      const message = await agent.next("observe", "stage", "end");
      if (message.run !== id) continue;
      if (message.type !== "observe") return { id, message };
      probes = message.probes ?? probes;
      agent.send(observed(ledger, message.key, probes.map(answer)));
    }
  }
  async function run(...shown: Parameters<typeof show>) {
    const { id, message } = await show(...shown);
    if (message.type === "stage") agent.send({ type: "faulted", key: message.key, reason: "no" });
    return fleet.ended(id);
  }
  return { agent, credential, show, run };
}

test("an undo gets its node no file of another's, no secret and no reboot", async () => {
  const content = "only for production\n".repeat(1000);
  await fleet.push({ "site.ms": "node default { }", private: content }, "production");
  await fleet.api("PUT", "/v1/secrets/web/password", { value: "hunter2" });
  const { credential, show } = await forger("thief");
  const command = "echo <secret password>";
  const undo = { command, stdin: { $blob: sha256(content), size: content.length }, reboot: true };
  const { message } = await show({ entries: [entry("exec:x", { undo })] });

  const path = `${CONTENT_PATH}/${sha256(content)}`;
  expect((await fleet.request("GET", path, undefined, { token: credential })).status).toBe(404);
  expect(message.order.steps).toMatchObject([{ name: "undo x", command }]);
  expect(JSON.stringify(message)).not.toMatch(/hunter2|stdin|reboot/);
});

test("a ledger of the wrong shape ends its connection", async () => {
  const { agent } = await forger("shapeless");
  const undo = { command: "true", env: { A: { $secret: [{ name: "password" }] } } };
  agent.send(observed({ entries: [entry("exec:x", { undo })] }));
  expect((await agent.closed).code).toBe(CLOSE.invalid);
});

test("a ledger that has a thing twice, or that is not stored, ends its run", async () => {
  const { run } = await forger("repeater");
  expect((await run({ entries: [entry("path:/a"), entry("path:/a")] })).reason).toContain("a thing twice");
  expect((await run(sha256("none"))).reason).toContain("not stored");
});

const many = (count: number, make: (at: number) => object) =>
  Array.from({ length: count }, (_, at) => make(at));

test.for([
  [
    "undos before many removals",
    [
      ...many(4000, (at) => entry(`path:/${at}`)),
      ...many(4000, (at) => entry(`exec:${at}`, { undo: { command: "true" } })),
    ],
  ],
  [
    "very deep paths",
    many(200, (at) => entry(`path:${"/a".repeat(2000)}/${at}`, {}, { before: { type: "link" } })),
  ],
  ["a chain of needs", many(6000, (at) => entry(`path:/chain/${at}`))],
] as const)("a ledger of %s is over the limit of work", async ([name, entries]) => {
  const node = name.replaceAll(" ", "-");
  const { run } = await forger(node);
  const { state, diagnostics } = await run({ entries }, (probe) => {
    const link = /chain\/(\d+)/.exec(probe);
    if (link) return { verdict: "removable", neededBy: [`path:/chain/${Number(link[1]) - 1}`] };
    return { verdict: probe.includes("/a/a/") ? "changed" : "removable" };
  });
  expect([state, diagnostics[0]?.message]).toEqual(["failed", expect.stringContaining("too much work")]);
  await goodNodeIsPreviewed();
  await fleet.api("DELETE", `/nodes/${node}`);
});

test("fuzzed entries and answers end each run, and every view of the node still works", async () => {
  const { run } = await forger("fuzzer");
  const guard = { probe: 'file="/a"', expected: { type: "file" }, mode: "onlyif" };
  const entries = [
    entry("path:/d", {}, { left: { type: "directory" }, unsaved: { aspect: "type", reason: "\u001b[2J" } }),
    entry("path:/d/\u001b[2J", { declaration: "\u001b[2J", notifies: ["service['a']"] }),
    entry(
      'line:{"path":"/a","text":7}',
      {},
      { before: { present: false }, left: { present: true, lines: "x" } },
    ),
    entry("line:{", { keep: true }),
    entry("user:a", {}, { before: { shell: "/bin/sh", groups: [] }, left: { shell: "/a", groups: ["a"] } }),
    entry("package:a", {}, { before: { installed: false }, left: { installed: true, dependencies: ["b"] } }),
    entry("exec:x", { undo: { command: [], guard } }),
    entry("exec:y", { undo: { command: "\u001b[2J", guard: { ...guard, probe: "no probe" } } }),
    entry("unheard_of:x"),
  ];
  const isAccepted = (each: unknown) => {
    try {
      return Boolean(parseAgentMessage(JSON.stringify(observed({ entries: [each] }))));
    } catch {
      return false;
    }
  };
  const answers = mutations({ verdict: "removable", neededBy: ["path:/d"], reason: "r", type: "file" });
  const ledgers = fc.tuple(
    ...entries.map((each) => fc.oneof(mutations(each).filter(isAccepted), fc.constant(each))),
  );
  const reasons = new Set<string>();
  for (const [mutated, answer] of fc.sample(fc.tuple(ledgers, answers), { seed: 16, numRuns: 25 })) {
    reasons.add((await run({ entries: mutated }, () => ({ ...(answer as object) }))).reason);
    for (const path of ["/v1/nodes", "/v1/nodes/fuzzer", "/metrics"]) await fleet.api("GET", path);
    await goodNodeIsPreviewed();
  }
  expect([...reasons]).toEqual([expect.stringMatching(/\bno$/)]);
});
