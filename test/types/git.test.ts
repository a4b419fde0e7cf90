import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { AWKWARD, literal, sharedServer } from "./server.ts";

describeOnHosts(
  "git",
  () => {
    const server = sharedServer(async () => {
      await server.host.write({
        "/etc/gitconfig": "[user]\nname = Test\nemail = test@example.com\n[safe]\ndirectory = *\n",
      });
      await server.sh("rm -f /root/.gitconfig; git init --quiet --initial-branch=main /srv/origin");
      await commit("one");
      await server.sh("git -C /srv/origin tag --annotate --message=v1 v1");
    });
    const commit = (text) =>
      server.sh(
        `cd /srv/origin; echo ${text} > file; git add file; git commit -qm ${text}; git rev-parse HEAD`,
      );
    const checkout = (path, more = "") => `git { ${literal(path)}: repository => '/srv/origin', ${more} }`;

    test("it follows a branch, moves to a tag, and is removed", async () => {
      const path = `/srv/apps/${AWKWARD.replaceAll("/", "")}`;
      await server.converge(checkout(path));
      await commit("two");
      await server.converge(checkout(path, "revision => 'main'"));
      expect(await server.sh("cat /srv/apps/*/file")).toBe("two");
      await server.converge(checkout(path, "revision => 'v1'"));
      expect(await server.sh("cat /srv/apps/*/file")).toBe("one");
      await server.converge(checkout(path, "ensure => 'absent'"));
      expect(await server.sh("ls -A /srv/apps")).toBe("");
    });

    test("a plan shows from what to what, but no credentials", async () => {
      const from = (await commit("shown")).slice(0, 12);
      await server.converge(checkout("/srv/shown"));
      await commit("newer");
      expect(await server.drift(checkout("/srv/shown", "revision => 'main'"))).toEqual([
        `revision: ${from} → main`,
      ]);
      await server.sh("cd /srv/shown; echo mine > file; git remote set-url origin https://me:pw@old.test/a");
      expect(await server.drift(checkout("/srv/shown", `revision => '${from}', force => true`))).toEqual([
        "repository: https://…@old.test/a → /srv/origin",
        "modified: true → false",
      ]);
    });

    test("asking the repository has the checkout's env, secrets included", async () => {
      await server.host.write({ "/secrets.json": JSON.stringify({ rewrite: "url./srv/origin.insteadOf" }) });
      const env =
        "{ 'GIT_CONFIG_COUNT' => 1, 'GIT_CONFIG_KEY_0' => secret('rewrite'), 'GIT_CONFIG_VALUE_0' => 'alias:app' }";
      const policy = `git { '/srv/aliased': repository => 'alias:app', env => ${env} }`;
      await server.converge(policy, { MOSA_SECRETS: "/secrets.json" });
    });

    test("another user's link does not redirect the making of its directory", async () => {
      await server.sh("useradd -m linker; ln -s /etc ~linker/apps; chown -h linker ~linker/apps");
      const run = await server.apply(checkout("/home/linker/apps/taken", "owner => 'linker'"));
      expect(run.state).toBe("failed");
      expect(await server.exists("/etc/taken")).toBe(false);
    });

    test("a commit is checked out as its owner, and then needs no repository", async () => {
      const id = await commit("pinned");
      const pinned = `user { 'builder': } ${checkout("/srv/pinned", `revision => '${id.slice(0, 10)}', owner => 'builder'`)}`;
      await server.converge(pinned);
      expect(await server.sh("mv /srv/origin /srv/away; stat -c %U /srv/pinned/file")).toBe("builder");
      const plan = await server.plan(pinned);
      await server.sh("mv /srv/away /srv/origin");
      expect(plan).toEqual([]);
    });

    test("local changes are lost only by force", async () => {
      await server.apply(checkout("/srv/edited"));
      await server.sh("echo mine > /srv/edited/file");
      await commit("three");
      expect((await server.apply(checkout("/srv/edited"))).problems).toContain("local changes");
      expect((await server.apply(checkout("/srv/edited", "ensure => 'absent'"))).problems).toContain(
        "would be lost",
      );
      expect(await server.sh("cat /srv/edited/file")).toBe("mine");
      await server.converge(checkout("/srv/edited", "force => true"));
      await server.sh("echo again > /srv/edited/file");
      await server.converge(checkout("/srv/edited", "force => true"));
      expect(await server.sh("cat /srv/edited/file")).toBe("three");
    });

    test("an unknown revision checks nothing out, and a directory in use is not taken over", async () => {
      const run = await server.apply(checkout("/srv/typo", "revision => 'mian'") + checkout("/etc/apt"));
      expect(run.problems).toMatch(/mian[^]*not an empty directory/);
      expect(await server.sh("ls /srv/typo")).toBe("");
      await server.converge(checkout("/srv/typo", "revision => 'main'"));
      expect(await server.exists("/srv/typo/file")).toBe(true);
    });
  },
  ["git"],
);
