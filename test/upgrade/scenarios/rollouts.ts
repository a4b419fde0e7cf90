import { expect } from "vitest";
import { awaiting } from "../../support/steps.ts";
import { until } from "../../support/until.ts";
import { IN_PLACE, type Scenario } from "./scenario.ts";

/** For a rollout to give an absent node up. It is also the limit of each of its runs, so it cannot be short. */
const TIMEOUT_MS = 12_000;

export const ROLLOUTS: Scenario[] = [
  {
    title: "a rollout in the middle of a wave goes on, and repeats no step and no hook",
    environment: "running",
    sameAnswers: "in place",
    async prepare(env, { path }) {
      const [a, b] = await env.addNodes("a", "b");
      const id = await env.startRollout(env.policy("v1", env.blockingExec), { batch: 1, ...env.hooks });
      await until("the first wave is applying", () => env.log.includes(`step ${a}`));
      return {
        async check() {
          expect(env.log).toEqual([`before ${a}`, `step ${a}`]);
          env.write("go");
          if (path === "restored backup") {
            await env.settles(id, "halted");
            await env.act(id, "retry", "done");
          } else {
            await env.settles(id, "done");
            expect(env.log).toEqual(
              [a, b].flatMap((node) => ["before", "step", "after"].map((word) => `${word} ${node}`)),
            );
          }
          expect([env.read(a), env.read(b), (await env.rollout(id)).drained]).toEqual(["v1", "v1", []]);
        },
      };
    },
  },
  {
    title: "a rollout that is baking ends when the bake does",
    environment: "baking",
    sameAnswers: "never",
    paths: IN_PLACE,
    async prepare(env) {
      await env.addNode("a");
      const health = `echo health >> ${env.path("log")}`;
      let id: string;
      return {
        async beforeWorkerStops() {
          id = await env.startRollout(env.policy("v1"), { health, bakeMs: 20_000 });
          await until("it bakes", () => env.log.length > 0);
        },
        async beforeControllerStops() {
          expect((await env.rollout(id)).state).toBe("running");
        },
        check: () => env.settles(id, "done"),
      };
    },
  },
  {
    title: "a rollout that waits for an absent node takes it in when it returns",
    environment: "waiting",
    sameAnswers: "in place",
    async prepare(env, { path }) {
      const [present, absent] = await env.addNodes("present", "absent");
      await env.stopAgent(absent);
      const id = await env.startRollout(env.policy("v1"));
      await until("only the absent node is left", async () => (await env.rollout(id)).counts.changed === 1);
      return {
        async check() {
          await env.startAgent(absent);
          if (path === "restored backup")
            await env.settles(id, "paused").then(() => env.act(id, "resume", "done"));
          expect((await env.settles(id, "done")).counts.changed).toBe(2);
          expect([env.read(present), env.read(absent)]).toEqual(["v1", "v1"]);
        },
      };
    },
  },
  {
    title: "a paused rollout still holds its nodes, and resumes",
    environment: "paused",
    sameAnswers: "in place",
    async prepare(env) {
      const [a, b] = await env.addNodes("a", "b");
      const id = await env.rollOut(env.policy("v1"), { batch: 1, manual: true }, "paused");
      return {
        async check() {
          await expect(env.startRollout(env.policy("v2"))).rejects.toThrow(": 409 ");
          expect([env.read(a), env.read(b)]).toEqual(["v1", undefined]);
          await env.act(id, "resume", "done");
          expect(env.read(b)).toBe("v1");
        },
      };
    },
  },
  {
    title: "a halted rollout is retried, and restores the node that it left drained",
    environment: "halted",
    sameAnswers: "always",
    async prepare(env) {
      const [a, b] = await env.addNodes("a", "b");
      const options = { batch: 1, health: `test -e ${env.path("healthy")}`, ...env.hooks };
      const id = await env.rollOut(env.policy("v1"), options, "halted");
      return {
        async check() {
          expect(env.log).toEqual([`before ${a}`]);
          env.write("healthy");
          await env.act(id, "retry", "done");
          expect(env.log).toEqual([`before ${a}`, `after ${a}`, `before ${b}`, `after ${b}`]);
        },
      };
    },
  },
  {
    title: "after a rollback and an abort, a node keeps its revision and a new node gets the same",
    environment: "undone",
    sameAnswers: "always",
    async prepare(env) {
      const node = await env.addNode("a");
      await env.rollOut(env.policy("v1"));
      const extra = `file { '${env.path("extra")}': content => '' }`;
      await env.act(await env.rollOut(env.policy("v2", extra)), "rollback", "rolled_back");
      await env.act(await env.rollOut(env.policy("v3"), { before: "false" }, "halted"), "abort", "aborted");
      return {
        async check() {
          expect([(await env.server.run(node)).state, env.read(node)]).toEqual(["unchanged", "v1"]);
          await env.reaches(await env.addNode("new"), "v1");
        },
      };
    },
  },
  {
    title: "a node that was absent catches up when it returns, and a locked one when it is unlocked",
    environment: "catch-up",
    sameAnswers: "in place",
    async prepare(env) {
      const [absent, locked] = await env.addNodes("absent", "locked", "present");
      await env.rollOut(env.policy("v1"));
      await env.stopAgent(absent);
      await env.server.api("PUT", `/v1/nodes/${locked}/lock`, { reason: "new disk" });
      // With a selector it does not become the environment's revision, so only the catch-ups lead to it.
      await env.rollOut(env.policy("v2"), { select: "name=catch-up-*", timeoutMs: TIMEOUT_MS });
      return {
        async check() {
          await expect(env.server.queue(locked)).rejects.toThrow("new disk");
          expect([env.read(absent), env.read(locked)]).toEqual(["v1", "v1"]);
          await env.startAgent(absent);
          await env.server.api("DELETE", `/v1/nodes/${locked}/lock`);
          await Promise.all([env.reaches(absent, "v2"), env.reaches(locked, "v2")]);
        },
      };
    },
  },
  {
    title: "notices that the webhook refused are delivered, in order and with the same ids",
    environment: "notices",
    sameAnswers: "never",
    async prepare(env, { webhook }) {
      await env.addNode("a");
      webhook.refusing.add(env.name);
      let id: string;
      return {
        // Late, because the pause between attempts doubles.
        async beforeWorkerStops() {
          id = await env.rollOut(env.policy("v1"));
          await env.act(id, "rollback", "rolled_back");
          await until("a notice is refused", () => webhook.refused.length > 0);
        },
        async check() {
          const delivered = () => webhook.accepted.filter(({ rollout }) => rollout.id === id);
          webhook.refusing.delete(env.name);
          await until("both notices arrive", () => delivered().length >= 2, 120_000);
          expect(delivered()).toMatchObject([webhook.refused[0], { event: "rollout.rolled_back" }]);
        },
      };
    },
  },
  {
    title:
      "a rollout in the middle of a hook on another node goes on, and rolls back by itself when it fails",
    environment: "hooked",
    sameAnswers: "in place",
    paths: IN_PLACE,
    async prepare(env) {
      const [a, b, balancer] = await env.addNodes("a", "b", "balancer");
      await env.rollOut(env.policy("v1"));
      const id = await env.startRollout(env.policy("v2"), {
        exclude: [balancer],
        canary: 1,
        hooksOn: `name=${balancer}`,
        before: `${env.hooks.before}; ${awaiting(env.path("go"))}`,
        after: env.hooks.after,
        health: `test $MOSA_NODE = ${a} || grep -q v1 ${env.path(b)}`,
        autoRollback: true,
      });
      await until("the hook starts", () => env.log.length > 0);
      return {
        async check() {
          env.write("go");
          expect((await env.settles(id, "rolled_back")).drained).toEqual([]);
          expect(env.log.slice(0, 3)).toEqual([`before ${a}`, `after ${a}`, `before ${b}`]);
          expect([env.read(a), env.read(b)]).toEqual(["v1", "v1"]);
        },
      };
    },
  },
  {
    title: "a rollout's run that is queued behind another may still start",
    environment: "behind",
    sameAnswers: "in place",
    paths: IN_PLACE,
    async prepare(env) {
      const node = await env.addBlockingNode();
      await env.server.queue(node);
      await until("the step starts", () => env.log.length > 0);
      const id = await env.startRollout(env.policy("v2"));
      await until("its run is queued", async () => (await env.status(node)).queue.length === 2);
      const [, queued] = (await env.status(node)).queue;
      await until("the rollout shows it", async () => (await env.rollout(id)).nodes[0].run === queued);
      return {
        async check() {
          env.write("go");
          expect((await env.settles(id, "done")).nodes).toMatchObject([{ state: "changed", run: queued }]);
        },
      };
    },
  },
  {
    title: "a node that failed in a halted rollout still counts against its cap",
    environment: "capped",
    sameAnswers: "always",
    async prepare(env) {
      const [a, b] = await env.addNodes("a", "b");
      await env.server.cli(env.release, ["node", "tag", "add", "--select", `env=${env.name}`, "db"]);
      const options = { maxPer: [{ key: "tag", limit: 1 }], health: `test $MOSA_NODE != ${a}` };
      const id = await env.rollOut(env.policy("v1"), options, "halted");
      return {
        async check() {
          await env.act(id, "resume", "halted");
          expect([env.read(a), env.read(b)]).toEqual(["v1", undefined]);
          await env.rollOut(env.policy("v2"));
          expect((await env.rollout(id)).state).toBe("aborted");
        },
      };
    },
  },
];
