import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { blocksOf } from "../manual/pages.ts";
import { MOSA, runProgram } from "../support/cli.ts";
import { scratch, writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { addAgentsIn } from "./environments.ts";
import { commit, git } from "./repository.ts";

const workflow = parse(blocksOf("docs/ci.md", "yaml")[0].body);

let fleet: Fleet;
let repository: string;
let programs: string;
beforeAll(async () => {
  fleet = await Fleet.start();
  await Promise.all([addAgentsIn(fleet, "staging", ["s1"]), addAgentsIn(fleet, "prod", ["p1"])]);
  repository = join(fleet.directory, "repository");
  programs = writeTree(join(fleet.directory, "bin"), {
    mosa: `#!/bin/sh\nexec "${process.execPath}" "${MOSA}" "$@"\n`,
    // Stands in for GitHub, and prints the comment.
    gh: '#!/bin/sh\n[ "$GH_TOKEN $1 $2 $3 $4" = "job-token pr comment 7 --body-file" ] && cat "$5"\n',
  });
  for (const name of ["mosa", "gh"]) chmodSync(join(programs, name), 0o755);
  await type(blocksOf("docs/ci.md", "sh")[0].body, fleet.directory);
});
afterAll(() => fleet.stop());

const textOf = (name: string) => readFileSync(join(fleet.directory, name), "utf8").trim();
const site = (body: string) => ({ "policy/site.ms": `node default { ${body} }\n` });
const greeting = (text: string) => site(`file { "${fleet.directory}/\${node.name}": content => '${text}' }`);

function shell(script: string, cwd: string, env: Record<string, string>) {
  return runProgram("bash", ["-e", "-c", script], {
    cwd,
    env: { ...env, PATH: `${programs}:${process.env.PATH}` },
  });
}

/** As the admin. */
async function type(script: string, cwd: string) {
  const { code, stdout, stderr } = await shell(script, cwd, fleet.env);
  expect(code, script + stdout + stderr).toBe(0);
  return stdout;
}

/** Runs a job's steps as a runner does, in a shallow, detached checkout. */
async function runJob(name: string) {
  const job = workflow.jobs[name];
  const contexts = {
    "vars.MOSA_URL": fleet.url,
    "secrets.MOSA_PREVIEW_TOKEN": textOf("preview.token"),
    "secrets.MOSA_DEPLOY_TOKEN": textOf("deploy.token"),
    "github.token": "job-token",
    "github.event.number": "7",
  };
  const [workspace, RUNNER_TEMP] = [scratch(), scratch()];
  git(workspace, "clone", "--depth=1", `file://${repository}`, ".");
  git(workspace, "checkout", "--detach");
  const result = { failed: false, stdout: "", stderr: "" };
  for (const step of job.steps) {
    if (step.run === undefined || (result.failed && step.if !== "${{ !cancelled() }}")) continue;
    const env = Object.entries<string>({ ...workflow.env, ...job.env, ...step.env }).map(([key, value]) => [
      key,
      value.replace(/\$\{\{ (\S+) \}\}/, (_, context) => contexts[context]),
    ]);
    const { code, stdout, stderr } = await shell(step.run, workspace, {
      ...Object.fromEntries(env),
      RUNNER_TEMP,
    });
    result.failed ||= code !== 0;
    result.stdout += stdout;
    result.stderr += stderr;
  }
  return result;
}

test("a pull request gets its preview as a comment, and its merge is rolled out to staging and then prod", async () => {
  commit(repository, "Greet", greeting("first"));
  expect(await runJob("deploy")).toMatchObject({ failed: false });
  const id = commit(repository, "Greet again", greeting("second"));

  const comment = await runJob("preview");
  expect(comment).toMatchObject({
    failed: false,
    stdout: expect.stringContaining("## Preview of 1 node in prod"),
  });
  expect(comment.stdout).toContain(`${id.slice(0, 12)} Greet again (Ada Lovelace)`);
  expect(comment.stdout).toContain("1 to change");
  expect(textOf("p1")).toBe("first");

  expect(await runJob("deploy")).toMatchObject({ failed: false });
  expect([textOf("s1"), textOf("p1")]).toEqual(["second", "second"]);
  expect((await fleet.api("GET", "/v1/rollouts?limit=2")).items).toMatchObject([
    { environment: "prod", by: "ci-deploy", commit: { id, dirty: false } },
    { environment: "staging", by: "ci-deploy", commit: { id, dirty: false } },
  ]);
});

test("an error in the policy fails the job, and is commented", async () => {
  commit(repository, "Slip", site("exec { $missing: }"));
  expect(await runJob("preview")).toMatchObject({
    failed: true,
    stdout: expect.stringContaining("$missing is not defined"),
  });
});

test("what fails in staging is rolled back, and never reaches prod", async () => {
  commit(repository, "Break", site("exec { 'false': }"));
  expect(await runJob("deploy")).toMatchObject({
    failed: true,
    stderr: expect.stringContaining("Back to revision"),
  });
  expect((await fleet.api("GET", "/v1/rollouts?limit=1")).items).toMatchObject([
    { environment: "staging", state: "rolled_back" },
  ]);
});

test("the examples of docs/revisions.md promote a policy, and go back to an older one", async () => {
  commit(repository, "Greet once more", greeting("third"));
  const oldest = (await fleet.api("GET", "/v1/rollouts?environment=prod")).items.at(-1).revision;
  const contents: string[] = [];
  for (const { body } of blocksOf("docs/revisions.md", "sh")) {
    await type(body.replaceAll("REVISION", oldest.slice(0, 12)), repository);
    contents.push(textOf("p1"));
  }
  expect(contents).toEqual(["third", "first", "first"]);
});
