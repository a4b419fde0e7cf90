import { expect, test, vi } from "vitest";
import { loadPolicy } from "../../shared/pipeline/resolver/policy/compiled-policy.ts";
import { resolve } from "../../shared/pipeline/resolver/resolve.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { inputsOf, policyOf, valueOf } from "./support.ts";

test("evaluating a node binds only the definitions that it executes", async () => {
  const source = "node default { file { '/a': } } class unused { package { 'curl': } }";
  const policy = valueOf(await loadPolicy(policyOf(source, standardLibrary())));
  const bindingsOf = vi.spyOn(policy.binder, "bindingsOf");
  valueOf(resolve(policy, inputsOf(), {}));
  expect(bindingsOf.mock.calls.map(([{ name }]) => name)).toEqual(["default", "file"]);
});
