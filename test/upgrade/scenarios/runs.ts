import { expect } from "vitest";
import { awaiting } from "../../support/steps.ts";
import { until } from "../../support/until.ts";
import { IN_PLACE, type Scenario } from "./scenario.ts";

export const RUNS: Scenario[] = [
  {
    title: "runs that are queued for an absent agent start in order when it returns",
    environment: "queued",
    sameAnswers: "in place",
    async prepare(env, { path }) {
      const { server } = env;
      const node = await env.addNode("a");
      await env.rollOut(env.policy("v1"));
      await env.stopAgent(node);
      env.write(node, "drift");
      const ids: string[] = [];
      for (const dryRun of [true, false, false]) ids.push(await server.queue(node, { dryRun }));
      return {
        async check() {
          await env.startAgent(node);
          const states = (await Promise.all(ids.map((id) => server.ended(id)))).map(({ state }) => state);
          if (path !== "restored backup") return expect(states).toEqual(["changed", "changed", "unchanged"]);
          expect(states).toEqual(["cancelled", "cancelled", "cancelled"]);
          expect((await server.run(node)).state).toBe("changed");
        },
      };
    },
  },
  {
    title: "a run in the middle of a step ends, the step having started once, and the next run follows",
    environment: "applying",
    sameAnswers: "in place",
    async prepare(env, { path }) {
      const { server } = env;
      const node = await env.addBlockingNode();
      const ids = [await server.queue(node), await server.queue(node)];
      await until("the step starts", () => env.log.length > 0);
      return {
        async check() {
          env.write("go");
          const states = (await Promise.all(ids.map((id) => server.ended(id)))).map(({ state }) => state);
          expect(states).toEqual(
            path === "restored backup" ? ["interrupted", "cancelled"] : ["changed", "unchanged"],
          );
          expect(env.log).toEqual([`step ${node}`]);
        },
      };
    },
  },
  {
    title: "a run whose agent died in a step ends at its deadline",
    environment: "deadline",
    sameAnswers: "never",
    paths: IN_PLACE,
    async prepare(env) {
      const node = await env.addBlockingNode();
      let id: string;
      return {
        async beforeWorkerStops() {
          id = await env.server.queue(node, { timeoutMs: 25_000 });
          await until("the step starts", () => env.log.length > 0);
          await env.stopAgent(node, "SIGKILL");
        },
        async beforeControllerStops() {
          expect((await env.server.api("GET", `/v1/runs/${id}`)).state).toBe("applying");
        },
        async check() {
          expect((await env.server.ended(id)).state).toBe("interrupted");
        },
      };
    },
  },
  {
    title: "a run and a preview that wait for a worker get one",
    environment: "evaluating",
    sameAnswers: "never",
    paths: ["same Redis", "restored backup"],
    async prepare(env, { path }) {
      const { server } = env;
      const node = await env.addNode("a");
      await env.rollOut(env.policy("v1"));
      env.write(node, "drift");
      let run: string;
      let preview: string;
      return {
        async beforeControllerStops() {
          preview = await env.startPreview(env.policy("v2"));
          run = await server.queue(node);
          await until(
            "it evaluates",
            async () => (await server.api("GET", `/v1/runs/${run}`)).state === "evaluating",
          );
          expect((await server.api("GET", `/v1/previews/${preview}`)).state).toBe("evaluating");
        },
        async check() {
          expect((await env.previewDone(preview)).tally).toMatchObject({
            error: 0,
            unknown: 0,
            unchanged: 0,
          });
          expect((await server.ended(run)).state).toBe(path === "restored backup" ? "cancelled" : "changed");
        },
      };
    },
  },
  {
    title: "a live preview whose node is still observing ends",
    environment: "observing",
    sameAnswers: "never",
    async prepare(env, { path }) {
      const node = await env.addNode("a");
      const guard = `touch ${env.path("asked")}; ${awaiting(env.path("go"))}; false`;
      let id: string;
      return {
        // Late, because a guard has a time limit.
        async beforeWorkerStops() {
          id = await env.startPreview(`node default { exec { 'true': unless => '${guard}' } }`, {
            live: true,
          });
          await until("the guard is asked", () => env.read("asked") !== undefined);
        },
        async check() {
          env.write("go");
          expect(await env.previewDone(id)).toMatchObject(
            path === "restored backup"
              ? { unobserved: [{ nodes: [node] }] }
              : { unobserved: [], tally: { changed: 1 } },
          );
        },
      };
    },
  },
  {
    title: "a schedule goes on mending drift, and a paused one stays paused until it is resumed",
    environment: "scheduled",
    sameAnswers: "never",
    async prepare(env) {
      const { server } = env;
      const [a, b] = await env.addNodes("a", "b");
      await env.rollOut(env.policy("v1"));
      const schedule = { everyMs: 4000, environment: env.name };
      await server.api("POST", "/v1/schedules", { ...schedule, name: "mend", select: `name=${a}` });
      await server.api("POST", "/v1/schedules", {
        ...schedule,
        name: "watch",
        select: `name=${b}`,
        dryRun: true,
      });
      await server.api("POST", "/v1/schedules/watch/pause");
      return {
        async check() {
          // Twice, since the first time may be the work of a run or a job that the release queued.
          for (let round = 0; round < 2; round++) {
            for (const node of [a, b]) env.write(node, "drift");
            await env.reaches(a, "v1");
          }
          expect((await env.status(b)).state).toBe("converged");
          await server.api("POST", "/v1/schedules/watch/resume");
          await until("the drift is found", async () => (await env.status(b)).state === "drifted");
          expect(env.read(b)).toBe("drift");
          for (const name of ["mend", "watch"]) await server.api("DELETE", `/v1/schedules/${name}`);
        },
      };
    },
  },
];

/** It needs a short patience, which would race with the scenarios whose agents return. So it has its own server. */
export const NEVER_RETURNING: Scenario = {
  title: "a run and a rollout whose agents never return give them up",
  environment: "gone",
  sameAnswers: "never",
  async prepare(env) {
    const [a, b] = await env.addNodes("a", "b");
    await env.rollOut(env.policy("v1"));
    await Promise.all([env.stopAgent(a), env.stopAgent(b)]);
    const run = await env.server.queue(a);
    const rollout = await env.startRollout(env.policy("v2"), { select: `name=${b}` });
    return {
      async check() {
        expect((await env.server.ended(run)).state).toBe("unreachable");
        expect((await env.settles(rollout, "halted")).counts.unreachable).toBe(1);
      },
    };
  },
};
