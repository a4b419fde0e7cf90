import { expect } from "vitest";
import { commit } from "../../review/repository.ts";
import { until } from "../../support/until.ts";
import { TODAY } from "../releases.ts";
import type { Scenario } from "./scenario.ts";

/** The default of `--keep-runs`. */
export const KEPT_RUNS = 20;

export const RECORDS: Scenario[] = [
  {
    title:
      "its revisions are listed, promoted and rolled out again, and today's CLI could push to it from git",
    environment: "revisions",
    sameAnswers: "always",
    async prepare(env) {
      const { server } = env;
      const node = await env.addNode("a");
      const { revision } = await env.rollout(await env.rollOut(env.policy("v1")));
      commit(env.path("policy"), "Second", { "site.ms": env.policy("v2") });
      const policy = [env.path("policy"), "--env", env.name];
      expect(await server.mosa(TODAY, ["preview", ...policy, "--diff"])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("~ file["),
        stderr: expect.stringContaining("No diffs are shown"),
      });
      await server.cli(TODAY, ["rollout", "start", ...policy, "--yes"]);
      return {
        async check() {
          const listed = await server.list(`/v1/revisions?environment=${env.name}&rolledOut=true`);
          expect(listed).toMatchObject([
            { current: true, commit: null },
            { id: revision, current: false, rolledOutAt: expect.any(String) },
          ]);
          const promotion = { from: env.name, environment: "promoted" };
          expect((await server.api("POST", "/v1/revisions/promote", promotion)).source).toBe(listed[0].id);
          await server.cli(TODAY, ["rollout", "start", "--revision", revision, "--yes"]);
          expect(env.read(node)).toBe("v1");
        },
      };
    },
  },
  {
    title: "revisions keep their versions of a secret, and the secret its selector",
    environment: "secrets",
    sameAnswers: "always",
    async prepare(env) {
      const { server } = env;
      const node = await env.addNode("a");
      const policy = `node default { file { "${env.path("${node.name}")}": content => secret('password') } }`;
      await env.setSecret("password", "first", `name=${node}`);
      await env.rollOut(policy);
      await env.setSecret("password", "second");
      const id = await env.rollOut(policy);
      await server.api("POST", "/v1/secrets/rotate-key", {});
      await env.setSecret("password", "third");
      return {
        async check() {
          env.write(node, "drift");
          expect([(await server.run(node)).state, env.read(node)]).toEqual(["changed", "second"]);
          await env.act(id, "rollback", "rolled_back");
          expect(env.read(node)).toBe("first");
          await env.rollOut(policy);
          expect(env.read(node)).toBe("third");
          const other = await env.addNode("other");
          expect([(await server.run(other)).state, env.read(other)]).toEqual(["failed", undefined]);
        },
      };
    },
  },
  {
    title:
      "a converged node stays unchanged, an exported run replays, and a finished preview starts a rollout",
    environment: "history",
    sameAnswers: "always",
    async prepare(env) {
      const { server, release } = env;
      const [a, b] = await env.addNodes("a", "b");
      const set = (value: string) => server.cli(release, ["node", "set", a, "port", value]);
      const policy = (word: string) => ({
        "site.ms": `
          define single listing($name, $peers) {
            file { $name: content => template('listing.txt', { 'names' => $peers }), notify => exec['reload'] }
          }
          node default {
            if $node.normal.port == 'none' { fail('It needs a port.') }
            listing { "${env.path("${node.name}")}": peers => [for $peer in nodes('name=*') : $peer.name] }
            exec { 'reload': command => 'echo reloaded', refresh_only => true }
          }`,
        "listing.txt": `${word} {{ names | join: "," }}`,
      });
      await server.cli(release, ["node", "set", "--select", `env=${env.name}`, "port", "80"]);
      await env.rollOut(policy("v1"));
      await set("none");
      expect((await server.run(a)).state).toBe("failed");
      await set("80");
      env.write(a, "drift");
      await server.run(a, { dryRun: true });
      const { id } = await server.run(a);
      const exported = env.path("run.json");
      await server.cli(release, ["runs", "replay", id, "--export", exported]);
      const plan = await server.cli(release, ["plan", "--replay", exported, "--json"]);
      const preview = await env.previewDone(await env.startPreview(policy("v2")));
      return {
        async check() {
          expect(JSON.parse(await server.cli(TODAY, ["plan", "--replay", exported, "--json"]))).toEqual(
            JSON.parse(plan),
          );
          expect(await server.cli(TODAY, ["runs", "logs", id])).toContain("reloaded");
          expect([(await server.run(a)).state, (await server.run(b)).state]).toEqual([
            "unchanged",
            "unchanged",
          ]);
          const rollout = await server.api("POST", "/v1/rollouts", {
            revision: preview.revision,
            preview: preview.id,
          });
          await env.settles(rollout.id, "done");
          expect(env.read(b)).toBe(`v2 ${a},${b}`);
        },
      };
    },
  },
  {
    title: "tokens keep their role, reach and uses, and what was revoked or deleted stays so",
    environment: "access",
    sameAnswers: "always",
    async prepare(env) {
      const { server, release } = env;
      const viewer = await env.addToken({ role: "viewer" });
      const revoked = await env.addToken({ role: "admin" });
      await server.api("DELETE", `/v1/tokens/${revoked.name}`);
      env.write("join.token", (await env.addToken({ role: "join", node: "access-*", uses: 3 })).token);
      const enrol = (node: string) => {
        const identity = [
          "--name",
          node,
          "--state",
          server.stateOf(node),
          "--join-token-file",
          env.path("join.token"),
        ];
        return server.cli(release, ["agent", "--enrol-only", "--server", server.url, ...identity]);
      };
      await Promise.all([enrol("access-revoked"), enrol("access-deleted")]);
      await server.api("POST", "/v1/nodes/access-revoked/revoke");
      await server.api("DELETE", "/nodes/access-deleted");
      return {
        async check() {
          const status = async ({ token }: { token: string }, method: string, path: string) =>
            (await server.request(method, path, undefined, { token })).status;
          expect(await status(viewer, "GET", "/v1/nodes/access-revoked")).toBe(200);
          expect(await status(viewer, "DELETE", "/nodes/access-revoked")).toBe(403);
          expect(await status(viewer, "GET", "/v1/nodes/history-a")).toBe(403);
          expect(await status(revoked, "GET", "/v1/whoami")).toBe(401);
          for (const node of ["access-revoked", "access-deleted"])
            await expect(enrol(node)).rejects.toThrow("was revoked");
          await enrol("access-third");
          await expect(enrol("access-fourth")).rejects.toThrow("used up");
        },
      };
    },
  },
  {
    title:
      "retention deletes the old runs and the deleted node's runs that the release had not yet collected",
    environment: "retention",
    sameAnswers: "never",
    async prepare(env) {
      const { server } = env;
      const [kept, deleted] = await env.addNodes("kept", "deleted");
      await env.rollOut(env.policy("v1"));
      const orphan = await server.run(deleted);
      await env.stopAgent(deleted);
      await server.api("DELETE", `/nodes/${deleted}`);
      for (let count = 0; count < KEPT_RUNS; count++) await server.run(kept);
      const runs = () => server.list(`/v1/runs?node=${kept}`);
      const orphanStatus = async () => (await server.request("GET", `/v1/runs/${orphan.id}`)).status;
      const before = await runs();
      expect([before.length, await orphanStatus()]).toEqual([KEPT_RUNS + 1, 200]);
      return {
        async check() {
          await until("the deleted node's run is gone", async () => (await orphanStatus()) === 404);
          await until("the oldest run is gone", async () => (await runs()).length <= KEPT_RUNS);
          expect(await runs()).toMatchObject(before.slice(0, KEPT_RUNS));
        },
      };
    },
  },
];
