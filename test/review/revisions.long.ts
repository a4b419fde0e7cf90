import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readPolicyFiles } from "../../shared/host/policy-directory.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { ENVIRONMENTS } from "../../shared/store/records/nodes.ts";
import { putRevision, REVISIONS } from "../../shared/store/records/revisions.ts";
import { CHROMIUM, launchBrowser, visit } from "../dashboard/browser.ts";
import { createToken } from "../security/support.ts";
import { mosa, runProgram } from "../support/cli.ts";
import { scratch, writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { describeWith } from "../support/programs.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/until.ts";
import { startWebhook, type Webhook } from "../upgrade/webhook.ts";
import { addAgentsIn } from "./environments.ts";
import { commit } from "./repository.ts";

const HOSTILE = "<!channel> @everyone `` <img src=x id=injected> fixes #1 \u001b[2J";
const PRINTED = HOSTILE.replace("\u001b", "�");

let fleet: Fleet;
let webhook: Webhook;
beforeAll(async () => {
  webhook = await startWebhook();
  fleet = await Fleet.start({ controllerArgs: ["--webhook", webhook.url] });
  await Promise.all([addAgentsIn(fleet, "staging", ["s1", "s2"]), addAgentsIn(fleet, "prod", ["p1"])]);
});
afterAll(async () => {
  await fleet.stop();
  webhook.close();
});

const site = (content: string) =>
  `node default { file { "${fleet.directory}/\${node.name}": content => ${content} } }\n`;
const contentOn = (node: string) => readFileSync(join(fleet.directory, node), "utf8");

async function succeed(...args: string[]) {
  const { code, stdout, stderr } = await fleet.mosa(args);
  expect(code, stdout + stderr).toBe(0);
  return { stdout, stderr };
}

const json = async (...args: string[]) => JSON.parse((await succeed(...args, "--json")).stdout);

const settled = (id: string) => fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`);

async function rollOut(source: string, environment: string, options: object = {}) {
  const revision = await fleet.push(source, environment);
  return settled((await fleet.api("POST", "/v1/rollouts", { revision, ...options })).id);
}

async function rollBack(id: string) {
  await fleet.api("POST", `/v1/rollouts/${id}/rollback`, {});
  expect((await settled(id)).state).toBe("rolled_back");
}

const pushToDev = (files: Parameters<Fleet["push"]>[0]) => fleet.push(files, "dev");

test("the same files from two commits are one revision, and each rollout and run names its own commit", async () => {
  const root = scratch();
  const policy = join(root, "policy");
  const first = commit(root, "Greet", { "policy/site.ms": site("'hello'") });
  const earlier = await json("rollout", "start", policy, "--env", "prod", "--yes");
  const between = await fleet.run("p1");
  const second = commit(root, "Explain", { "README.md": "" });
  const { stdout } = await succeed("rollout", "start", policy, "--env", "prod", "--yes");
  expect(stdout).toContain(`\nCommit ${second.slice(0, 12)} Explain (Ada Lovelace)\n`);
  const after = await fleet.run("p1");

  const [later] = (await fleet.api("GET", "/v1/rollouts")).items;
  expect([earlier, later]).toMatchObject([
    { commit: { id: first } },
    { commit: { id: second }, revision: earlier.revision },
  ]);
  expect((await fleet.api("GET", "/v1/runs?node=p1")).items).toMatchObject([
    { id: after.id, commit: { id: second } },
    { rollout: later.id, commit: { id: second } },
    { id: between.id, commit: { id: first } },
    { rollout: earlier.id, commit: { id: first } },
  ]);
  expect((await succeed("runs", "show", between.id)).stdout).toContain(`${first.slice(0, 12)} Greet`);
  expect((await succeed("audit", "--action", "rollout")).stdout).toMatch(
    new RegExp(`commit ${second.slice(0, 12)} Explain.*\n.*commit ${first.slice(0, 12)} Greet`),
  );
  const shown = (await succeed("revision", "show", earlier.revision.slice(0, 7))).stdout;
  expect(shown).toMatch(
    /rollout \w+ +\w+ Explain.*\n.*push +\w+ Explain.*\n.*rollout \w+ +\w+ Greet.*\n.*push +\w+ Greet/,
  );
  expect(await json("revision", "list", "--commit", first.slice(0, 7))).toMatchObject([
    { id: earlier.revision, current: true, by: "admin" },
  ]);
  expect((await fleet.api("GET", "/v1/revisions?commit=0000000")).items).toEqual([]);

  const third = commit(root, "Explain more", { "README.md": "more" });
  await succeed("preview", policy, "--env", "prod", "--live");
  expect((await fleet.api("GET", "/v1/runs?node=p1")).items[0].commit.id).toBe(third);
});

test("a push warns of what git does not know, and goes on without git", async () => {
  const policy = scratch();
  const id = commit(policy, "Greet", { "site.ms": site("'hello'"), ".gitignore": "*.key" });
  writeTree(policy, { "tls.key": "", ...Object.fromEntries(Array.from("abcdefg", (name) => [name, ""])) });
  const preview = (env = {}) => fleet.mosa(["preview", policy, "--env", "prod"], { env });
  // The variable is what git gives its hooks.
  const { stdout, stderr } = await preview({ GIT_DIR: scratch() });
  expect(stdout).toContain(`Commit ${id.slice(0, 12)}-dirty Greet`);
  expect(stderr).toContain(
    "warning: The push takes along 7 files that git does not track: a, b, c, d, e and 2 more.",
  );
  expect(stderr).toContain("warning: The push takes along 1 file that git ignores: tls.key.");

  const withoutGit = await preview({ PATH: "/nonexistent" });
  expect(withoutGit.code).toBe(0);
  expect(withoutGit.stdout + withoutGit.stderr).not.toMatch(/commit|warning/i);
  writeTree(policy, { ".git/config": "[broken" });
  expect(await preview()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("No commit is recorded: bad config"),
  });
});

describeWith("Chromium", CHROMIUM, "a hostile subject", () => {
  test("stays text in a comment, the webhook and the dashboard", async () => {
    const origin = {
      id: "a".repeat(40),
      author: "Eve\nMallory",
      subject: HOSTILE,
      directory: ".",
      dirty: false,
    };
    const files = [{ path: "site.ms", base64: btoa(site("'hostile'")) }];
    const { revision } = await fleet.api("POST", "/v1/revisions", {
      environment: "prod",
      files,
      commit: origin,
    });
    const { id, nodes } = await settled((await fleet.api("POST", "/v1/rollouts", { revision })).id);

    const { stdout } = await succeed("preview", "--revision", revision, "--format", "markdown");
    expect(stdout).toContain(`\nCommit \`\`\` aaaaaaaaaaaa ${PRINTED} (Eve Mallory) \`\`\`\n`);
    expect(
      await until("the notice has come", () => webhook.accepted.find(({ rollout }) => rollout.id === id)),
    ).toMatchObject({
      text: `Rollout ${id} of commit aaaaaaaaaaaa in prod: done (1 changed, 0 failed, 0 unreachable, of 1).`,
      rollout: { commit: { subject: PRINTED } },
    });

    const token = await createToken(fleet, { role: "previewer" });
    const { page, close } = await launchBrowser();
    try {
      for (const view of ["rollouts", `runs/${nodes[0].run}`, `rollouts/${id}`]) {
        await visit(page, `${fleet.url}/ui/${view}#token=${token}`);
        await page.getByText(`aaaaaaaaaaaa ${PRINTED}`).first().waitFor();
        expect(await page.locator("#injected").count()).toBe(0);
      }
      expect(await page.getByRole("button", { name: "Roll back" }).isDisabled()).toBe(true);
    } finally {
      await close();
    }
  });
});

test("a diff of two revisions is a patch that makes the one from the other", async () => {
  const numbered = (word: string) =>
    Array.from({ length: 1500 }, (_, index) => `${word} ${index}`).join("\n");
  const old = { same: "same\n", "a/edited": "1\n2\n3", gone: "gone\n", rewritten: numbered("old") };
  const next = { same: "same\n", "a/edited": "1\ntwo\n3\n", added: "added\n", rewritten: numbered("new") };
  const [from, to] = [await pushToDev(old), await pushToDev(next)];
  const { stdout } = await succeed("revision", "diff", from, to);
  expect(stdout).not.toContain("same");
  const directory = scratch(old);
  expect(await runProgram("git", ["apply"], { cwd: directory, stdin: stdout })).toMatchObject({ code: 0 });
  expect(readPolicyFiles(directory)).toEqual(readPolicyFiles(scratch(next)));

  await fleet.api("PUT", "/v1/secrets/dev/password", { value: "swordfish" });
  const odd = await pushToDev({ ...next, image: new Uint8Array([0, 255]), empty: "", same: "\u001b[2J\n" });
  const { stdout: text } = await succeed("revision", "diff", to, odd);
  for (const line of [
    "Secret password: not set → version 1",
    "Binary file image is added.",
    "Empty file empty is added.",
    "+\\u001b[2J",
  ])
    expect(text).toContain(`\n${line}\n`);
});

test("an export has every file, overwrites nothing, and plants no repository", async () => {
  const many = Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`many/${index}`, `${index}`]));
  const files = { ...many, "site.ms": "", large: new Uint8Array(9 << 20), "ü/random": randomBytes(100) };
  const revision = await pushToDev({ ...files, ".git/config": "[core]" });
  const directory = join(scratch(), "new/export");
  expect((await succeed("revision", "export", revision, directory)).stderr).toContain(
    ".git/config is left out",
  );
  const hashes = (path: string) =>
    [...readPolicyFiles(path)].map(([name, content]) => [name, sha256(content)]);
  expect(hashes(directory)).toEqual(hashes(scratch(files)));
  expect(existsSync(join(directory, ".git"))).toBe(false);
  expect(statSync(join(directory, "site.ms")).mode & 0o777).toBe(0o600);

  const clashing = await pushToDev({ a: "", "a/b": "" });
  expect((await fleet.mosa(["revision", "export", clashing, directory])).stderr).toContain("it is not empty");
  const empty = scratch();
  expect(await fleet.mosa(["revision", "export", clashing, empty])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot export"),
  });
  expect(readdirSync(empty)).toEqual([]);
});

test("a revision that is named wrongly is refused with the reason", async () => {
  const revision = await pushToDev("node default { }");
  const refusals = [
    [["preview"], "Name the policy's directory"],
    [["preview", ".", "--revision", revision], "not both"],
    [["preview", "--revision", "abc"], "first 7 or more digits"],
    [["preview", "--revision", ""], "is no name or id"],
    [["preview", "--revision", "0000000"], "There is no revision 0000000"],
    [["rollout", "start", "--revision", revision, "--env", "prod", "--yes"], "is for the environment 'dev'"],
  ] as const;
  for (const [args, reason] of refusals)
    expect(await fleet.mosa([...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });

  const twin = revision.slice(0, 8).padEnd(64, "0");
  const record = (await fleet.store.get(REVISIONS, revision))!;
  await fleet.store.update((transaction) =>
    transaction.put(REVISIONS, twin, { ...record, environment: "other" }),
  );
  const find = (token?: string) =>
    fleet.request("GET", `/v1/revisions/${revision.slice(0, 8)}`, undefined, { token });
  expect((await find()).body.error[0]).toContain("Several revisions begin with");
  // A prefix says nothing of the revisions beyond a token's reach.
  expect((await find(await createToken(fleet, { role: "viewer", environments: ["dev"] }))).body.id).toBe(
    revision,
  );
  expect((await find(await createToken(fleet, { role: "viewer", environments: ["prod"] }))).status).toBe(404);
});

const promote = (body: object = {}, token?: string) =>
  fleet.request(
    "POST",
    "/v1/revisions/promote",
    { from: "staging", environment: "prod", ...body },
    { token },
  );

test("promote rolls out what staging finished, with prod's secrets, whatever was pushed since", async () => {
  expect((await promote()).body.error).toEqual(["No rollout is done in 'staging'."]);
  for (const environment of ["staging", "prod"])
    await fleet.api("PUT", `/v1/secrets/${environment}/password`, { value: `for ${environment}` });
  const policy = scratch();
  const finished = commit(policy, "Finished", { "site.ms": site("secret('password')") });
  await succeed("rollout", "start", policy, "--env", "staging", "--yes");
  commit(policy, "The same files, only previewed");
  await succeed("preview", policy, "--env", "staging");
  const halted = await rollOut("node default { exec { 'false': } }", "staging");

  const { stdout, stderr } = await succeed(
    "promote",
    "--from",
    "staging",
    "--env",
    "prod",
    "--batch",
    "1",
    "--yes",
    "--json",
  );
  expect(JSON.parse(stdout)).toMatchObject({
    state: "done",
    environment: "prod",
    commit: { id: finished },
    options: { batch: "1" },
  });
  expect(stderr).toContain(`The newer rollout ${halted.id} in staging is not done`);
  expect(contentOn("p1")).toBe("for prod");
  expect((await promote({ revision: halted.revision })).body.error[0]).toMatch(
    /^No rollout of revision \w+ is done/,
  );
  await rollBack(halted.id);
});

test("promote passes over a rollout that was rolled back, and does not guess after a partial one", async () => {
  const good = await rollOut(site("'good'"), "staging");
  const bad = await rollOut(site("'bad'"), "staging");
  expect((await promote()).body.source).toBe(bad.revision);
  await rollBack(bad.id);
  expect((await promote()).body).toMatchObject({ source: good.revision, unfinished: null });

  const partial = await rollOut(site("'partial'"), "staging", { select: "name=s1" });
  expect(await promote()).toMatchObject({
    status: 409,
    body: { error: [expect.stringContaining("only some nodes")] },
  });
  for (const { revision } of [good, partial])
    expect((await promote({ revision: revision.slice(0, 12) })).body.source).toBe(revision);
  expect((await promote({ revision: await pushToDev("") })).status).toBe(409);
  expect((await promote({ environment: "staging" })).status).toBe(400);
});

test("promote keeps the standard types that were tested, and gives a limited token no further reach", async () => {
  const source = `node default { exec { "echo peers: \${length(nodes('name=*'))}": } }`;
  const policy = {
    files: new Map([["site.ms", Buffer.from(source)]]),
    library: new Map([...standardLibrary(), ["stdlib/retired.ms", Buffer.from("")]]),
  };
  const tested = await fleet.store.update((transaction) => {
    const id = putRevision(
      fleet.database.content,
      transaction,
      policy,
      { environment: "qa", secrets: {} },
      Date.now(),
    );
    transaction.put(ENVIRONMENTS, "qa", { revision: id });
    return id;
  });
  const tokenFor = (...environments: string[]) => createToken(fleet, { role: "operator", environments });
  for (const only of ["qa", "prod"])
    expect((await promote({ from: "qa" }, await tokenFor(only))).status).toBe(403);

  const { revision } = (await promote({ from: "qa" }, await tokenFor("qa", "prod"))).body;
  const { id } = await fleet.api("POST", "/v1/previews", { revision });
  expect(JSON.stringify(await fleet.api("GET", `/v1/previews/${id}?waitMs=60000`))).toContain("peers: 1");
  expect(await json("revision", "diff", tested, revision)).toMatchObject({
    files: [],
    libraryDiffers: false,
  });
  expect(await json("revision", "diff", revision, await pushToDev(source))).toMatchObject({
    files: [],
    libraryDiffers: true,
  });
});

test("a rollback is previewed for each earlier revision, before and as it begins", async () => {
  const base = await rollOut(site("'base'"), "staging");
  const own = await rollOut(site("'own'"), "staging", { select: "name=s1" });
  const { id } = await rollOut(site("'latest'"), "staging");
  const { previews } = await json("rollout", "rollback", id, "--dry-run");
  expect(previews).toMatchObject([
    { revision: own.revision, groups: [{ nodes: ["s1"], outcome: "changed" }] },
    { revision: base.revision, groups: [{ nodes: ["s2"], outcome: "changed" }] },
  ]);
  expect([(await settled(id)).state, contentOn("s1")]).toEqual(["done", "latest"]);
  expect((await fleet.mosa(["rollout", "rollback", base.id, "--dry-run"])).stderr).toContain(
    "has since gone",
  );

  const { stderr } = await succeed("rollout", "rollback", id);
  expect(stderr).toMatch(
    new RegExp(`Back to revision ${own.revision.slice(0, 12)}:[^]*~ file[^]*Wave \\d \\(rollback\\)`),
  );
  expect([contentOn("s1"), contentOn("s2")]).toEqual(["own", "base"]);
});

test("one command brings an old revision back, with a warning of its secrets", async () => {
  const old = await rollOut(site("secret('password')"), "prod");
  await fleet.api("PUT", "/v1/secrets/prod/password", { value: "rotated" });
  await rollOut(site("'newer'"), "prod");
  const { stderr } = await succeed("rollout", "start", "--revision", old.revision.slice(0, 12), "--yes");
  expect(stderr).toContain("pins secrets that have changed since: password.");
  expect(contentOn("p1")).toBe("for prod");
});

test("a backup carries commits and histories", async () => {
  const directory = scratch();
  const query = ["revision", "list", "--rolled-out", "--limit", "100", "--json"];
  const before = JSON.parse((await succeed(...query)).stdout);
  expect(before.filter((revision) => revision.commit)).not.toEqual([]);
  await succeed("backup", join(directory, "backup"));
  expect((await mosa(["restore", join(directory, "backup"), "--data", join(directory, "data")])).code).toBe(
    0,
  );
  const { run } = await startServer(join(directory, "data"));
  expect(JSON.parse((await run(...query)).stdout)).toEqual(before);
});
