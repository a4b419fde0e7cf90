import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeOnSystemd, ThrowawayHost } from "../support/throwaway-host.ts";
import { HostServer, NODE } from "./host-server.ts";
import { type Release, RELEASES, TODAY } from "./releases.ts";
import { type Change, policyOf, prepareHost, PROGRAMS, SECRETS, TYPE_CASES } from "./type-cases.ts";

const EMPTY_POLICY = "node default {}";

/** A type whose name has `::` is a part of another. */
function typesOf(library: string[]) {
  return ["exec", ...(library.join("\n").match(/(?<=^define (single|multiple) )\w+(?=\()/gm) ?? [])];
}

/** A host for one suite, at first with the release's server and agent. */
function releasedHost(release: Release) {
  const released = {} as { server: HostServer; library: string[]; types: string[] };
  beforeAll(async () => {
    const server = (released.server = new HostServer(await ThrowawayHost.start({ init: "systemd" })));
    await prepareHost(server.host);
    await server.start({ server: release, agent: release });
    for (const [name, value] of Object.entries(SECRETS))
      await server.api("PUT", `/v1/secrets/_default/${name}`, { value });
    released.library = await server.libraryOf(await server.rollOut(await server.push(EMPTY_POLICY)));
    released.types = typesOf(released.library);
  });
  afterAll(() => released.server?.host.stop());
  return released;
}

async function expectMade({ host }: HostServer, { declare, inspect, expected }: Change) {
  expect((await host.sh(inspect)).trim(), declare).toBe(expected);
}

/** The rollout must make the change on the host, and leave nothing for a second run. */
async function expectConverges(server: HostServer, revision: string, ...changes: Change[]) {
  const run = await server.rollOut(revision);
  expect(run.state, JSON.stringify(run)).toBe("changed");
  for (const change of changes) await expectMade(server, change);
  expect(await server.run(NODE)).toMatchObject({ state: "unchanged", steps: [] });
  return run;
}

for (const release of RELEASES) {
  describeOnSystemd(
    `the standard types of ${release.name}`,
    () => {
      describe("its agent, with today's server and library", () => {
        const released = releasedHost(release);
        beforeAll(() => released.server.start({ server: TODAY, agent: release }));

        test("every type of today's library has a case", async () => {
          const { server } = released;
          const library = await server.libraryOf(await server.rollOut(await server.push(EMPTY_POLICY)));
          expect(Object.keys(TYPE_CASES).toSorted()).toEqual(typesOf(library).toSorted());
        });

        test.for(Object.entries(TYPE_CASES))("%s", async ([type, changes], { skip }) => {
          const { server, types } = released;
          skip(!types.includes(type), "the release does not have this type");
          for (const change of changes)
            await expectConverges(server, await server.push(policyOf(change)), change);
        });
      });

      describe("today's agent and server, with the library in its revisions", () => {
        const released = releasedHost(release);
        const revisions = new Map<Change, string>();
        beforeAll(async () => {
          const { server } = released;
          for (const change of Object.values(TYPE_CASES).flat())
            revisions.set(change, await server.push(policyOf(change)));
          await server.start({ server: TODAY, agent: TODAY });
        });

        test.for(Object.entries(TYPE_CASES))("%s", async ([type, changes], { skip }) => {
          const { server, library, types } = released;
          skip(!types.includes(type), "the release does not have this type");
          for (const change of changes) {
            const run = await expectConverges(server, revisions.get(change)!, change);
            expect(await server.libraryOf(run)).toEqual(library);
          }
        });
      });

      describe("a host that it has converged", () => {
        const released = releasedHost(release);

        test("is changed neither by the upgrade nor by the same policy with today's library", async () => {
          const { server, types } = released;
          const changes = types.map((type) => TYPE_CASES[type]![0]!);
          const { id } = await expectConverges(server, await server.push(policyOf(...changes)), ...changes);
          await server.start({ server: TODAY, agent: TODAY });
          expect(await server.api("POST", `/v1/runs/${id}/replay`)).toMatchObject({ same: true });
          expect(await server.run(NODE)).toMatchObject({ state: "unchanged", steps: [] });
          const again = await server.rollOut(await server.push(policyOf(...changes)));
          expect(again).toMatchObject({ state: "unchanged", steps: [] });
          for (const change of changes) await expectMade(server, change);
        });
      });
    },
    PROGRAMS,
  );
}
