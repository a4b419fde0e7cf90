import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/files.ts";
import { Deployment } from "./deployment.ts";
import { type Build, RELEASES, TODAY } from "./releases.ts";
import { commandsOf, metricsOf, missingFrom, routesOf } from "./surface.ts";
import { takeTranscript } from "./transcript.ts";

/** What a user of one build's CLI and agents sees of another's server. */
async function observe(clients: Build, serverBuild: Build) {
  const server = await Deployment.create("server");
  try {
    await server.startServer(serverBuild);
    const textfile = join(server.directory, "agent.prom");
    await server.startAgent([clients.mosa, "agent", "--metrics-textfile", textfile], "a");
    await server.startAgent([clients.oneFileAgent], "b");
    const transcript = await takeTranscript(server, clients);
    const expositions = [await server.api("GET", "/metrics"), await server.api("GET", "/metrics/nodes")];
    return {
      transcript,
      metrics: [...expositions, readFileSync(textfile, "utf8")].flatMap(metricsOf),
      routes: routesOf(await server.api("GET", "/openapi.json")),
    };
  } finally {
    await server.stop();
  }
}

type Observed = Awaited<ReturnType<typeof observe>>;

let today: Observed;

beforeAll(async () => {
  today = await observe(TODAY, TODAY);
});

for (const release of RELEASES) {
  describe(`the interfaces of ${release.name}`, () => {
    let released: Observed;

    beforeAll(async () => {
      released = await observe(release, release);
    });

    test("its CLI and agents get the same results from today's server", async () => {
      expect((await observe(release, TODAY)).transcript).toMatchObject(released.transcript);
    });

    test("today's CLI prints the same JSON, and exits with the same codes", () => {
      expect(today.transcript).toMatchObject(released.transcript);
    });

    test("today's CLI does not let its server roll back as if that could prune", async () => {
      const server = await Deployment.create("server");
      onTestFinished(() => server.stop());
      await server.startServer(release);
      await server.startAgent([release.mosa, "agent"], "a");
      const policy = scratch({ "site.ms": "node default {}" });
      const { id } = JSON.parse(await server.cli(release, ["rollout", "start", policy, "--yes", "--json"]));
      await expect(server.cli(TODAY, ["rollout", "rollback", id, "--prune"])).rejects.toThrow("too old");
      expect((await server.api("GET", `/v1/rollouts/${id}`)).state).toBe("done");
    });

    test("every metric is still there, with its type and labels", () => {
      expect(released.metrics).toContain('mosa_agent_last_run_outcome{outcome="changed"}');
      expect(missingFrom(today.metrics, released.metrics)).toEqual([]);
    });

    test("every route is still there, with its parameters, fields and values, and demands no more", () => {
      const { offered, demanded } = released.routes;
      expect(offered).toContain("GET /v1/runs 200.items[].state: unreachable");
      expect(missingFrom(today.routes.offered, offered)).toEqual([]);
      // A new route, or a new optional object, may have required fields.
      const isInOldRequest = (field: string) =>
        offered.includes(field.replace(/(\.| parameter )[^. ]+$/, ""));
      expect(missingFrom(demanded, today.routes.demanded).filter(isInOldRequest)).toEqual([]);
    });

    test("every command, flag and variable is still there", async () => {
      const [commands, present] = await Promise.all([commandsOf(release), commandsOf(TODAY)]);
      expect(commands).toEqual(
        expect.arrayContaining(["mosa node tag add --select", "mosa agent MOSA_STATE"]),
      );
      expect(missingFrom(present, commands)).toEqual([]);
    });
  });
}
