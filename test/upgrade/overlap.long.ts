import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/until.ts";
import { Deployment } from "./deployment.ts";
import { Environment } from "./environment.ts";
import { RELEASES, TODAY } from "./releases.ts";

test.each(RELEASES)(
  "what a controller of $name accepts beside today's goes on once it stops",
  async (release) => {
    const server = await Deployment.create("services");
    onTestFinished(() => server.stop());
    await server.startServer(release, ["--patience", "1h"]);
    const env = new Environment("overlap", server, release);
    const absent = await env.addNode("a");
    await env.rollOut(env.policy("v1"));
    await env.stopAgent(absent);

    // Once today's controller has ended a run, it has looked at all that was stored before its start.
    const earlier = await server.queue(absent);
    const url = await server.addController(TODAY, ["--patience", "2s"]);
    expect((await server.ended(earlier)).state).toBe("unreachable");

    const run = await server.queue(absent);
    const rollout = await env.startRollout(env.policy("v2"));
    await server.stopController();
    server.url = url;
    expect((await server.ended(run)).state).toBe("unreachable");
    await until("the rollout gives the node up", async () => (await env.rollout(rollout)).state === "halted");
  },
);
