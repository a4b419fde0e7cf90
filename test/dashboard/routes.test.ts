import { afterAll, beforeAll, expect, test } from "vitest";
import { Scenario } from "../rollouts/scenario.ts";
import { createToken } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["web-9"] });
});
afterAll(() => fleet.stop());

test("every view is the same public page, which may load nothing from elsewhere", async () => {
  const pages = await Promise.all(
    ["/", "/ui", "/ui/nodes/a.b:c/runtime", "/ui/..%2fmosa.js"].map((path) =>
      fleet.request("GET", path, undefined, { token: null }),
    ),
  );
  for (const { status, headers, body } of pages) {
    expect([status, headers.get("content-type"), body]).toEqual([
      200,
      "text/html; charset=utf-8",
      pages[0]!.body,
    ]);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  }
});

test("the fleet is in natural order, and is sent again only when it has changed", async () => {
  const { headers } = await fleet.request("GET", "/ui/data/fleet");
  const again = () =>
    fleet.request("GET", "/ui/data/fleet", undefined, { headers: { "if-none-match": headers.get("etag")! } });
  expect((await again()).status).toBe(304);
  await fleet.api("POST", "/nodes/web-10", { name: "web-10" });
  await until("it is sent again", async () => (await again()).status === 200);
  expect((await again()).body).toMatchObject([
    { name: "web-9", connected: true },
    { name: "web-10", connected: false },
  ]);
});

test("a run's graph quotes its manifest, in any encoding, but not a sensitive declaration", async () => {
  const manifest = [
    "node default {",
    "  exec { 'first':",
    "    command => 'true',",
    "  }",
    "  exec { 'second': command => 'true', depends => exec['first'] }",
    "  exec { 'cat': stdin => 'hunter2', sensitive => true }",
    "}",
  ].join("\r\n");
  await fleet.assign({ "site.ms": Buffer.from(`\ufeff${manifest}`, "utf16le") });
  const graph = await fleet.api("GET", `/ui/data/runs/${(await fleet.run("web-9")).id}/graph`);
  expect(graph.stages.map((steps) => steps.map(({ name }) => name))).toEqual([["first", "cat"], ["second"]]);
  expect(graph.excerpts).toEqual([
    { place: "site.ms:2:3", firstLine: 2, lines: ["exec { 'first':", "  command => 'true',", "}"] },
    {
      place: "site.ms:5:3",
      firstLine: 5,
      lines: ["exec { 'second': command => 'true', depends => exec['first'] }"],
    },
  ]);
  expect(JSON.stringify(graph)).not.toContain("hunter2");
});

test("a token for another environment sees none of it", async () => {
  const { nodes } = await new Scenario(fleet, "reach").roll("node default { exec { 'false': } }", {
    select: "name=web-9",
  });
  const token = await createToken(fleet, { role: "viewer", environments: ["elsewhere"] });
  for (const path of ["fleet", "matches?select=name=*", "open-rollouts"]) {
    expect(await fleet.api("GET", `/ui/data/${path}`)).not.toEqual([]);
    expect((await fleet.request("GET", `/ui/data/${path}`, undefined, { token })).body).toEqual([]);
  }
  expect(
    (await fleet.request("GET", `/ui/data/runs/${nodes[0].run}/graph`, undefined, { token })).status,
  ).toBe(403);
});
