import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nodeState } from "../../services/controller/nodes/state.ts";
import { blankConfiguration, type Configuration } from "../../shared/protocol/nodes/configuration.ts";
import { readNodeDocument } from "../../shared/protocol/nodes/node-document.ts";
import { parseNodeJson } from "../../shared/protocol/nodes/node-json.ts";
import { applyNodeEdit, patchConfiguration } from "../../shared/protocol/nodes/node-patch.ts";

function read(text: string | Uint8Array) {
  return readNodeDocument(parseNodeJson(typeof text === "string" ? Buffer.from(text) : text), "whole", "n");
}

describe("a node's fields", () => {
  test.each([
    ...["[]", "null", '"n"', "{,}"].map((text) => [text, "invalid JSON"]),
    ['{"name":"N"}', "Node name mismatch."],
    ...['"a:b"', '""', "1", "null"].map((value) => [
      `{"chef_environment":${value}}`,
      "Field 'chef_environment' invalid",
    ]),
    ['{"json_class":"Chef::Role"}', "Field 'json_class' invalid"],
    ['{"chef_type":"role"}', "Field 'chef_type' invalid"],
    ['{"policy_name":""}', "Field 'policy_name' invalid"],
    ['{"policy_group":"a b"}', "Field 'policy_group' invalid"],
    [`{"policy_name":"${"x".repeat(256)}"}`, "Field 'policy_name' invalid"],
    ...["normal", "default", "override", "automatic"].map((key) => [
      `{"${key}":null}`,
      `Field '${key}' is not a hash`,
    ]),
    ...['"a"', '["a@1"]', '["role[x@1.0]"]', '["node[x]"]', '[""]', "[1]", '["a::b::c"]', '["a\\n"]'].map(
      (list) => [`{"run_list":${list}}`, "Field 'run_list' is not a valid run list"],
    ),
    ['{"tags":[]}', "Invalid key tags in request body"],
    ['{"normal":{"a":{"id":9007199254740993}}}', "Field 'normal.a.id' is too large"],
    ['{"normal":{"a":[1e999]}}', "Field 'normal.a.0' is too large"],
  ])("%s is refused", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  test("attributes that nest without end are refused", () => {
    expect(() => read(`{"automatic":{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`)).toThrow(
      "nests more than 64",
    );
  });

  test("bare entries become recipes, and only exact duplicates go", () => {
    const { configuration } = read(
      '{"run_list":["a","role[a]","recipe[a]","a::default","a@1.0","b::c@1.2.3","role[a]"]}',
    );
    expect(configuration.run_list).toEqual([
      "recipe[a]",
      "role[a]",
      "recipe[a::default]",
      "recipe[a@1.0]",
      "recipe[b::c@1.2.3]",
    ]);
  });

  test("no tags are added, and knife's null policy fields are unset", () => {
    expect(read('{"policy_name":null,"policy_group":null}').configuration).toStrictEqual(
      blankConfiguration("n"),
    );
  });

  test("a detected integer above 2^53 keeps its digits", () => {
    const { runtime } = read(
      '{"automatic":{"max":18446744073709551615,"text":"a\\" 18446744073709551615","f":0.12345678901234567}}',
    );
    expect(runtime.automatic).toEqual({
      max: "18446744073709551615",
      text: 'a" 18446744073709551615',
      f: expect.any(Number),
    });
  });

  test.each(["utf8", "utf16le"] as const)(
    "a byte-order mark in %s is ignored, and strings stay strings",
    (encoding) => {
      const normal = { a: "no", b: "yes", c: "1.10", d: "é" };
      expect(read(Buffer.from(`\uFEFF${JSON.stringify({ normal })}`, encoding)).configuration.normal).toEqual(
        normal,
      );
    },
  );
});

describe("a node's edit of itself", () => {
  const base: Configuration = {
    ...blankConfiguration("n"),
    run_list: ["recipe[boot]", "recipe[base]"],
    normal: { tags: ["new"], web: { port: 80 }, note: "a" },
  };
  const patched = (patch: object) => {
    const outcome = patchConfiguration(base, { ...patch });
    if ("refusal" in outcome) throw new Error(outcome.refusal);
    return outcome.configuration;
  };
  const apply = (patch: object, allow: boolean, current = base) =>
    applyNodeEdit(current, { base, wanted: patched(patch) }, allow);

  test.each([
    [{ run_list: ["base"] }, "run_list"],
    [{ run_list: ["base", "boot"] }, "run_list"],
    [{ chef_environment: "prod" }, "chef_environment"],
    [{ policy_name: "p" }, "policy_name"],
    [{ policy_group: "g" }, "policy_group"],
    [{ normal: { tags: null } }, "tags"],
    [{ normal: { web: { port: 81 } } }, "normal.web"],
    [{ normal: { web: 1 } }, "normal.web"],
    [{ normal: { db: { primary: true } } }, "normal.db"],
    [{ normal: null }, "tags"],
  ])("%j needs the server's permission", (patch, what) => {
    expect(apply(patch, false)).toEqual({ refusal: expect.stringContaining(what) });
    expect(apply(patch, true)).toEqual({ configuration: patched(patch) });
  });

  test("other attributes need none", () => {
    const patch = { normal: { note: null, seen: [1] } };
    expect(apply(patch, false)).toEqual({
      configuration: { ...base, normal: { tags: ["new"], web: { port: 80 }, seen: [1] } },
    });
  });

  test("a patch that repeats the current values changes nothing", () => {
    const outcome = apply(
      { name: "n", run_list: ["boot", "base"], normal: { web: { port: 80 }, gone: null } },
      false,
    );
    expect("configuration" in outcome && outcome.configuration).toBe(base);
  });

  test.each([
    [{ name: "other" }, "name mismatch"],
    [{ run_list: ["a b"] }, "no run-list entry"],
    [{ automatic: {} }, "/nodes/n/runtime"],
    [{ normal: 1 }, "not a hash"],
  ])("%j is no valid patch", (patch, message) => {
    expect(() => patched(patch)).toThrow(message);
  });

  test("lists merge by member and maps by key, and the operator wins a conflict", () => {
    const current = {
      ...base,
      run_list: ["role[web]", ...base.run_list],
      normal: { tags: ["new", "op"], web: { port: 80, tls: true }, note: "op" },
    };
    expect(
      apply(
        { run_list: ["base", "app"], normal: { tags: ["ready"], web: null, note: "node" } },
        true,
        current,
      ),
    ).toEqual({
      configuration: {
        ...base,
        run_list: ["role[web]", "recipe[base]", "recipe[app]"],
        normal: { tags: ["op", "ready"], web: { tls: true }, note: "op" },
      },
    });
  });

  test("whatever the node wants, each value that the operator set or removed meanwhile stays so", () => {
    const attributes = fc.dictionary(
      fc.constantFrom("a", "b", "__proto__", "constructor"),
      fc.constantFrom(1, 2, null, "x"),
    );
    const node = (map: object) => ({ ...base, normal: { map: { ...map } } });
    const property = fc.property(attributes, attributes, attributes, (before, wanted, current) => {
      const outcome = applyNodeEdit(node(current), { base: node(before), wanted: node(wanted) }, true);
      const [had, wants, has, merged] = [
        before,
        wanted,
        current,
        (outcome as { configuration: Configuration }).configuration.normal.map as object,
      ].map((map) => new Map(Object.entries(map)));
      for (const key of ["a", "b", "__proto__", "constructor"]) {
        expect(merged!.get(key)).toBe((has!.get(key) === had!.get(key) ? wants : has)!.get(key));
      }
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

test.each([
  [{}, "unknown"],
  [{ condition: { is: "converged", at: 950 } }, "converged"],
  [{ condition: { is: "drifted", at: 950 } }, "drifted"],
  [{ condition: { is: "converged", at: 850 } }, "stale"],
  [
    { condition: { is: "converged", at: 950 }, lastRun: { id: "r", state: "unreachable", endedAt: 960 } },
    "stale",
  ],
  [
    { condition: { is: "converged", at: 970 }, lastRun: { id: "r", state: "unreachable", endedAt: 960 } },
    "converged",
  ],
  [{ condition: { is: "failing", at: 0 } }, "failing"],
  [{ condition: { is: "failing", at: 950 }, lock: { by: "b", reason: "r", at: 0 } }, "locked"],
] as const)("a node with %j is %s", (record, state) => {
  expect(nodeState({ queue: [], ...record }, 1000, 100)).toBe(state);
});
