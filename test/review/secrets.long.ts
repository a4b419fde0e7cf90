import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";
import { SecretSite } from "./secret-site.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ controllerArgs: ["--log-level", "debug", "--keep-runs", "200"] });
});
afterAll(() => fleet.stop());

async function siteOn(node: string) {
  await fleet.addAgent(node, ["--log-level", "debug"]);
  const site = new SecretSite(fleet, node, true);
  await site.rotate();
  expect(await site.rollOut("plain")).toBe("done");
  return site;
}

async function restartAgent({ node }: SecretSite) {
  const agent = fleet.agents.get(node)!;
  await agent.stop("SIGKILL");
  await agent.start().printed(/"msg":"connected"/);
}

test.concurrent("a rollback that halts and is retried shows no secret", async () => {
  const site = await siteOn("retried");
  expect([await site.rollOut("secret"), site.read("whole")]).toEqual([
    "done",
    expect.stringContaining("MARKED"),
  ]);
  site.break();
  expect(await site.act("rollback")).toBe("halted");
  site.mend();
  await restartAgent(site);
  expect([await site.act("retry"), site.read("whole")]).toEqual(["rolled_back", "plain 2\n"]);
  expect(await site.leaks()).toEqual([]);
  expect((await site.diffsOf("whole")).at(-1)).toMatch(/\n-\[redacted\]\n\+plain 2\n$/);
  expect((await site.diffsOf("lines")).at(-1)).toMatch(/^No diff/);
  expect((await site.diffsOf("copied")).at(-1)).toContain("\n-key=[redacted]\n");
  expect((await site.diffsOf("public")).at(-1)).toContain("\n-public 3\n+public 2\n");
});

test.concurrent("a rollback after the secret was deleted shows no secret, and the node settles", async () => {
  const site = await siteOn("deleted");
  await site.rollOut("secret");
  await site.deleteSecrets();
  for (const live of [false, true]) await site.preview("plain", live);
  expect([await site.act("rollback"), site.read("whole")]).toEqual(["rolled_back", "plain 2\n"]);
  expect(await site.leaks()).toEqual([]);
  expect(await fleet.run(site.node, { dryRun: true })).toMatchObject({ state: "unchanged" });
});

const ACTIONS: Record<string, (site: SecretSite) => unknown> = {
  "roll out secrets": (site) => site.rollOut("secret"),
  "roll out plain": (site) => site.rollOut("plain"),
  "roll out neither": (site) => site.rollOut("unmanaged"),
  rotate: (site) => site.rotate(),
  delete: (site) => site.deleteSecrets(),
  break: (site) => site.break(),
  mend: (site) => site.mend(),
  retry: (site) => site.act("retry"),
  "roll back": (site) => site.act("rollback"),
  abort: (site) => site.act("abort"),
  run: (site) => site.run(),
  "dry run": (site) => site.run(true),
  preview: (site) => site.preview("plain", false),
  "preview live": (site) => site.preview("plain", true),
};

const LIKELY = ["roll out secrets", "roll out secrets", "roll out plain", "roll back", "rotate", "mend"];
const SEED = Number(process.env.SEED ?? 20_260_105);
const orders = fc.sample(
  fc.array(fc.constantFrom(...Object.keys(ACTIONS), ...LIKELY), { minLength: 20, maxLength: 20 }),
  {
    seed: SEED,
    numRuns: 6,
    unbiased: true,
  },
);

test.concurrent.for(orders.map((order, index) => ({ order, index })))(
  `order %# of seed ${SEED} shows no secret`,
  async ({ order, index }) => {
    const site = await siteOn(`node-${index}`);
    for (const action of ["roll out secrets", ...order, "mend", "delete", "roll out plain"])
      await ACTIONS[action](site);
    expect([site.hashes.size > 0, site.read("whole")]).toEqual([true, expect.stringMatching(/^plain/)]);
    expect(await site.leaks(), order.join(", ")).toEqual([]);
  },
);
