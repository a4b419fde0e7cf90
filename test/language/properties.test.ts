import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePolicy } from "../../shared/pipeline/compile.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { awaitedBy, inputsOf, planOf, policyOf, programOf, snapshotOf, valueOf } from "./support.ts";

const SEEDED = { seed: 20_260_101, numRuns: 300 };

/** A forest of classes, defines and execs, each at most inside an earlier one, and relationships between any two. */
const worlds = fc.record({
  items: fc.array(
    fc.record({
      kind: fc.constantFrom("exec", "exec", "define", "class"),
      parent: fc.nat(20),
      fulfilled: fc.boolean(),
    }),
    {
      minLength: 2,
      maxLength: 14,
      size: "max",
    },
  ),
  relations: fc.array(
    fc.tuple(fc.nat(), fc.nat(), fc.constantFrom("depends", "after", "subscribe", "before", "notify")),
    { maxLength: 6 },
  ),
});

type Shape = typeof worlds extends fc.Arbitrary<infer T> ? T : never;

/** A generated policy, with the order that it asks for worked out the slow and obvious way. */
class World {
  readonly items;
  readonly relations;

  constructor(shape: Shape) {
    this.items = shape.items.map((item, index) => {
      const holder = item.parent < index ? shape.items[item.parent].kind : "exec";
      const allowed = holder === "class" || (holder === "define" && item.kind !== "class");
      return { ...item, index, parent: allowed ? item.parent : undefined };
    });
    const { length } = this.items;
    this.relations = shape.relations.map(([subject, target, key]) => ({
      subject: subject % length,
      target: target % length,
      key,
    }));
  }

  get execs() {
    return this.items.filter(({ kind }) => kind === "exec");
  }

  get present() {
    return this.execs.filter(({ fulfilled }) => fulfilled).map(({ index }) => `/${index}`);
  }

  source() {
    const definitions = this.items.flatMap(({ kind, index }) => {
      if (kind === "exec") return [];
      return [
        `${kind === "class" ? `class i${index}` : `define single t${index}($name)`} { ${this.body(index)} }`,
      ];
    });
    return [`node default { ${this.body(undefined)} }`, ...definitions].join("\n");
  }

  /** The moments that come after one, where item N starts at 2N and ends at 2N + 1. */
  after(moment: number) {
    const edges = [
      ...this.items.map(({ index }) => [2 * index, 2 * index + 1]),
      ...this.items.flatMap(({ index, parent }) =>
        parent === undefined
          ? []
          : [
              [2 * parent, 2 * index],
              [2 * index + 1, 2 * parent + 1],
            ],
      ),
      ...this.relations.map(({ subject, target, key }) =>
        /before|notify/.test(key) ? [2 * subject + 1, 2 * target] : [2 * target + 1, 2 * subject],
      ),
    ];
    const later = new Set(edges.filter(([from]) => from === moment).map(([, to]) => to));
    for (const reached of later) for (const [from, to] of edges) if (from === reached) later.add(to);
    return later;
  }

  get cyclic() {
    return this.items.some(({ index }) => this.after(2 * index).has(2 * index));
  }

  predecessorsOf(exec: number) {
    return this.execs.filter(({ index }) => this.after(2 * index + 1).has(2 * exec));
  }

  private type(index: number) {
    return this.items[index].kind === "define" ? `t${index}` : this.items[index].kind;
  }

  private body(parent: number | undefined) {
    const declarations = this.items
      .filter((item) => item.parent === parent)
      .map(({ index, kind }) => {
        const related = ["depends", "after", "subscribe", "before", "notify"].map((key) => {
          const targets = this.relations.filter((each) => each.subject === index && each.key === key);
          return `${key} => [${targets.map(({ target }) => `${this.type(target)}['i${target}']`).join()}],`;
        });
        return `${this.type(index)} { 'i${index}': ${related.join(" ")} ${kind === "exec" ? `creates => '/${index}'` : ""} }`;
      });
    return declarations.join("\n");
  }
}

function stepsOf(plan: Plan) {
  return new Map(
    plan.stages.flatMap(({ steps }, stage) => steps.map((step) => [step.name, { ...step, stage }] as const)),
  );
}

function forAcyclicWorlds(check: (world: World) => Promise<void>) {
  const acyclic = worlds.map((shape) => new World(shape)).filter((world) => !world.cyclic);
  return fc.assert(fc.asyncProperty(acyclic, check), SEEDED);
}

test("every plan puts each step in the first stage after all that it must follow", () =>
  forAcyclicWorlds(async (world) => {
    const steps = stepsOf(planOf(await programOf(world.source())));
    expect(steps.size).toBe(world.execs.length);
    for (const { index } of world.execs) {
      const earlier = world.predecessorsOf(index).map((other) => steps.get(`i${other.index}`)!.stage);
      expect(steps.get(`i${index}`)!.stage).toBe(Math.max(-1, ...earlier) + 1);
    }
  }));

test("reducing keeps exactly what is due or follows it, and neither loses nor invents an order", () =>
  forAcyclicWorlds(async (world) => {
    const plan = planOf(await programOf(world.source()), inputsOf(), world.present);
    const steps = stepsOf(plan);
    for (const { index, fulfilled } of world.execs) {
      const earlier = world.predecessorsOf(index);
      const step = steps.get(`i${index}`);
      expect(step?.when).toBe(
        fulfilled ? (earlier.some((other) => !other.fulfilled) ? "recheck" : undefined) : "always",
      );
      if (step === undefined) continue;
      const awaited = new Set(awaitedBy(plan, step.waitsAt));
      for (const name of awaited)
        for (const further of awaitedBy(plan, steps.get(name)!.waitsAt)) awaited.add(further);
      expect(awaited).toEqual(
        new Set(earlier.map((other) => `i${other.index}`).filter((name) => steps.has(name))),
      );
      for (const name of awaited) expect(steps.get(name)!.stage).toBeLessThan(step.stage);
    }
  }));

test("a cycle is reported if and only if there is one", () =>
  fc.assert(
    fc.asyncProperty(worlds, async (shape) => {
      const world = new World(shape);
      const catalog = valueOf((await programOf(world.source())).resolve(inputsOf()));
      const { diagnostics } = catalog.plan(snapshotOf(catalog, world.present));
      expect(diagnostics.map(({ code, place }) => [code, place?.file])).toEqual(
        world.cyclic ? [["order-cycle", "site.ms"]] : [],
      );
    }),
    SEEDED,
  ));

const FLEET = {
  "b.ms": `class web($port = 80, $users = []) {
    package { ['nginx', 'curl']: }
    file { '/srv': ensure => 'directory', purge => true }
    file { "/srv/\${node.name}":
      content => template('page.liquid', { 'facts' => $facts, 'port' => $port, 'key' => secret($node.environment) }),
      mode => $port > 8500 ? '0600' : undef,
      notify => service['nginx'],
    }
    service { 'nginx': depends => package['nginx'] }
    for $user in $users { file { "/home/$user": ensure => 'directory' } }
    file { '/srv/same': content => 'on every node', mode => $facts.digit == 5 ? '0600' : '0644' }
  }`,
  "a.ms": `node default {
    if match($node.name, "\${facts.digit}$") { include 'web' }
    if $facts.digit == 3 { class { 'web': port => data('ports.yaml')[spread(2)] } }
    package { 'curl': }
    exec { 'cat > /facts': stdin => to_json($facts) }
  }`,
  "page.liquid":
    "{% increment n %}{% cycle 1, 2 %}{% for fact in facts %}{{ fact[0] }}{% endfor %} {{ port }} {{ key }}",
  "ports.yaml": "[81, 82]",
};

function fleetInputs(index: number) {
  const normal = { web: { port: 8000 + index, users: index % 3 === 0 ? [`u${index}`] : null } };
  const configuration = {
    name: `n${index}`,
    chef_environment: `e${index % 2}`,
    run_list: index % 4 === 0 ? ["web"] : [],
    normal,
  };
  return inputsOf("", {
    configuration,
    facts: { digit: index % 7, [`own${index}`]: true, os: { id: "debian", family: "debian" } },
  });
}

test("a thousand evaluations in one program give the same bytes as a thousand fresh ones", async () => {
  const library = standardLibrary();
  const shared = await programOf(FLEET, library);
  const plans = new Set<string>();
  for (let index = 0; index < 1000; index++) {
    const plan = JSON.stringify(planOf(shared, fleetInputs(index)));
    expect(JSON.stringify(planOf(await programOf(FLEET, library), fleetInputs(index)))).toBe(plan);
    plans.add(plan);
  }
  expect(plans.size).toBe(1000);
});

test("equal inputs give equal bytes, in whatever order their files and keys come", async () => {
  const library = standardLibrary();
  const expected = JSON.stringify(planOf(await programOf(FLEET, library), fleetInputs(12)));
  const shuffled = <T>(entries: T[]) => fc.shuffledSubarray(entries, { minLength: entries.length });
  const property = fc.asyncProperty(
    shuffled(Object.entries(FLEET)),
    shuffled(Object.entries(fleetInputs(12).facts)),
    async (files, facts) => {
      const program = valueOf(await compilePolicy(policyOf(Object.fromEntries(files), library)));
      expect(JSON.stringify(planOf(program, { ...fleetInputs(12), facts: Object.fromEntries(facts) }))).toBe(
        expected,
      );
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 20 });
});

test("the order between two classes of 5,000 is linear in size", async () => {
  const plan = planOf(
    await programOf(`node default { class { 'b': depends => class['a'] } class { 'a': } }
      class a { exec { [for $n in range(5000): "a$n"]: } }
      class b { exec { [for $n in range(5000): "b$n"]: depends => exec[[for $n in range(5000): "a$n"]] } }`),
  );
  expect(plan.stages.map(({ steps }) => steps.length)).toEqual([5000, 5000]);
  expect(awaitedBy(plan, plan.stages[1].steps[4999].waitsAt)).toHaveLength(5000);
  expect(JSON.stringify(plan).length).toBeLessThan(10_000 * 200);
});

test("what a program repeats from earlier nodes keeps its order, and clashes as it would have", async () => {
  const source = `node default {
    if $facts.clash { exec { 'stop a': } }
    pair { 'a': }
    pair { 'b': depends => pair['a'] }
  }
  define single pair($name) {
    exec { "start $name": depends => exec["stop $name"] }
    exec { "stop $name": }
  }`;
  const shared = await programOf(source);
  const on = (clash: boolean) => inputsOf("n", { facts: { clash } });
  const expected = planOf(await programOf(source), on(false));
  expect(expected.stages).toHaveLength(4);
  for (let count = 0; count < 4; count++) expect(planOf(shared, on(false))).toEqual(expected);
  const clash = shared.resolve(on(true));
  expect(clash).toMatchObject({ diagnostics: [{ code: "duplicate-declaration" }] });
  expect(clash).toEqual((await programOf(source)).resolve(on(true)));
});
