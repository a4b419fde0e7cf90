import fc from "fast-check";
import { expect, test } from "vitest";
import { errorFinding, stepFinding } from "../../shared/preview/findings.ts";
import { type Group, MAX_VARIANTS, regroup } from "../../shared/preview/grouping.ts";
import { OwnName } from "../../shared/preview/own-name.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import type { Step } from "../../shared/protocol/plan.ts";

type Write = [path: string, content: string, more?: Partial<Step>];

function node(name: string, writes: Write[], facts = {}): Group {
  const findings = writes.map(([path, content, more]) => {
    const hash = sha256(content);
    const step: Step = {
      name: `file ${path}`,
      when: "always",
      origin: { declaration: `file['${path}']`, place: "site.ms:1:1" },
      command: ["mosa:write", path],
      stdin: content.length > 100 ? { $blob: hash, size: content.length } : content,
      changes: [{ field: "content", from: sha256(`what ${name} had`), to: hash }],
      ...more,
    };
    return stepFinding(step, new Map([[hash, Buffer.from(content)]]), new OwnName(name, facts));
  });
  return { outcome: "changed", nodes: [name], findings, varies: false };
}

const members = (groups: Pick<Group, "nodes">[]) =>
  groups.map(({ nodes }): string => nodes.toSorted().join(" ")).sort();

test.each([
  ["a path", (name: string): Write => [`/srv/${name}.conf`, "same"]],
  ["content", (name: string): Write => ["/etc/motd", `Welcome to\n${name}.`]],
  ["large content", (name: string): Write => ["/etc/motd", `${"é".repeat(200)} ${name}`]],
  ["the environment", (name: string): Write => ["/etc/motd", "same", { env: { WHO: name } }]],
])("nodes that differ only by their own name in %s are one group", (_, write) => {
  const groups = regroup(["web-1", "web-10", "db"].map((name) => node(name, [write(name)])));
  expect(members(groups)).toEqual(["db web-1 web-10"]);
  expect(groups[0]!.varies).toBe(false);
});

test("nodes that install the same package are one group, whatever others they declare", () => {
  const install = (declared: string): Write => [
    "curl",
    declared,
    { command: ["mosa:apt", "install"], changes: [] },
  ];
  const nodes = [node("a", [install("curl\nnginx")]), node("b", [install("curl\npostgresql")])];
  expect(members(regroup(nodes))).toEqual(["a b"]);
});

test("a host name counts as the node's own", () => {
  const nodes = ["a", "b"].map((hostname) =>
    node(`${hostname}.example.com`, [[`/srv/${hostname}`, `${hostname}.example.com`]], { hostname }),
  );
  expect(regroup(nodes)).toMatchObject([
    { findings: [{ finding: { step: { name: "file /srv/${facts.hostname}" } } }] },
  ]);
});

test("a text that names every node does not split them", () => {
  const writes = (name: string): Write[] => [
    ["/etc/hosts", "web-1 web-2"],
    ["/etc/hostname", name],
    [`/srv/${name}/peers`, "web-1 web-2"],
  ];
  expect(members(regroup(["web-1", "web-2", "db"].map((name) => node(name, writes(name)))))).toEqual([
    "db web-1 web-2",
  ]);
});

test("different content makes different groups, also when it is hidden", () => {
  const groups = regroup(["a", "b"].map((name, at) => node(name, [["/key", `${at}`, { sensitive: true }]])));
  expect(members(groups)).toEqual(["a", "b"]);
  expect(JSON.stringify(groups)).not.toContain(sha256("0"));
});

test("errors that differ only by the node's name are one group", () => {
  const failing = (name: string): Group => {
    const error = { severity: "error", code: "fail", message: `No disk on ${name}.` } as const;
    return {
      outcome: "error",
      nodes: [name],
      findings: [errorFinding(error, new OwnName(name, {}))],
      varies: false,
    };
  };
  expect(regroup([failing("a"), failing("b")])).toMatchObject([
    { nodes: ["a", "b"], findings: [{ finding: { error: { message: "No disk on ${node.name}." } } }] },
  ]);
});

test("many values for the same declarations become one group that says so", () => {
  const nodes = Array.from({ length: MAX_VARIANTS + 1 }, (_, at) =>
    node(`n${at}`, [["/ip", `10.0.0.${at}`]]),
  );
  expect(regroup(nodes.slice(1))).toHaveLength(MAX_VARIANTS);
  expect(regroup(nodes)).toMatchObject([{ varies: true, nodes: { length: nodes.length } }]);
});

test("neither the order of changes nor the cut into batches changes the groups", () => {
  const role = fc.record({ paths: fc.shuffledSubarray(["/a", "/b", "/own", "/all"]), value: fc.nat(1) });
  const property = fc.property(
    fc.array(role, { maxLength: 30 }),
    fc.integer({ min: 1, max: 8 }),
    (roles, size) => {
      const names = roles.map((_, at) => `n${at}`);
      const content = (path: string, at: number) =>
        ({ "/own": `I am n${at}`, "/all": names.join(" ") })[path] ?? `${roles[at]!.value}`;
      const nodes = roles.map(({ paths }, at) =>
        node(
          `n${at}`,
          paths.map((path) => [path, content(path, at)]),
        ),
      );
      const batches = nodes.flatMap((_, at) => (at % size === 0 ? regroup(nodes.slice(at, at + size)) : []));

      const expected = new Map<string, string[]>();
      for (const [at, { paths }] of roles.entries()) {
        const key = paths
          .toSorted()
          .map((path) => (path === "/own" ? path : path + content(path, at)))
          .join();
        expected.set(key, [...(expected.get(key) ?? []), `n${at}`]);
      }
      expect(members(regroup(batches))).toEqual(
        [...expected.values()].map((all) => all.sort().join(" ")).sort(),
      );
    },
  );
  fc.assert(property, { seed: 5, numRuns: 60 });
});
