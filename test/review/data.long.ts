import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
  await Promise.all(["web-1", "web-2"].map((name) => fleet.addAgent(name)));
});
afterAll(() => fleet.stop());

test("one node's value is previewed, rolled out and rolled back like any other change", async () => {
  const directory = scratch();
  const files = {
    "mosa.yaml":
      "data:\n  - nodes/${node.name}.yaml\n  - systems/${facts.kernel.name}.yaml\n  - common.yaml\n",
    "common.yaml": "app: { port: 80, key: !secret key }\n",
    "site.ms": `node default { include 'app' }
      class app($port, $key) {
        file { "${directory}/\${node.name}.port": content => "port $port\\n" }
        file { "${directory}/\${node.name}.key": content => $key }
      }`,
  };
  const read = (name: string) => readFileSync(join(directory, name), "utf8");
  await fleet.mosa(["secret", "set", "key"], { stdin: "MARKED\n" });
  expect((await fleet.mosa(["rollout", "start", fleet.policy(files), "--yes"])).code).toBe(0);
  expect([read("web-1.port"), read("web-1.key")]).toEqual(["port 80\n", "MARKED"]);

  const changed = fleet.policy({ ...files, "nodes/web-2.yaml": "app.port: 81\n" });
  const preview = await fleet.mosa(["preview", changed, "--diff"]);
  expect(preview.stdout).toMatch(/web-2[^]*-port 80\n *\+port 81/);
  const { id, counts } = JSON.parse(
    (await fleet.mosa(["rollout", "start", changed, "--yes", "--json"])).stdout,
  );
  expect(counts).toMatchObject({ changed: 1, unchanged: 1 });
  expect([read("web-1.port"), read("web-2.port")]).toEqual(["port 80\n", "port 81\n"]);

  const found = await fleet.mosa(["lookup", changed, "app", "--node", "web-2", "--fleet", "--json"]);
  expect(JSON.parse(found.stdout)).toMatchObject({
    value: { port: 81, key: "secret('key')" },
    parts: [{ place: "nodes/web-2.yaml:1:1" }, { place: "common.yaml:1:18" }],
    layers: [{ exists: true }, { path: "systems/Linux.yaml", exists: false }, { exists: true }],
  });

  expect((await fleet.mosa(["rollout", "rollback", id])).code).toBe(0);
  expect(read("web-2.port")).toBe("port 80\n");
});
