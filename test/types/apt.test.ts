import { expect, test } from "vitest";
import { offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "./server.ts";
import { forgetPackages, recordCalls, takeStepCalls, tinyRepository } from "./tiny-packages.ts";

const TEN = Array.from({ length: 10 }, (_, index) => `tiny${index}`);

const daemon = (name) => ({
  name,
  files: {
    [`etc/init.d/${name}`]: `#!/bin/sh\ncase $1 in start) touch /run/${name} ;; status) test -e /run/${name} ;; esac\n`,
  },
  postinst: `invoke-rc.d --force ${name} start`,
});

const twoVersions = (name) =>
  ["1.0", "2.0"].map((version) => ({ name, version, files: { [`etc/${name}.conf`]: version } }));

const PACKAGES = [
  ...[...TEN, "drifter", "innocent", "patient", "foreign", "lib-x1", "recovered"].map((name) => ({ name })),
  ...["configured", "tracked", "held"].flatMap(twoVersions),
  { name: "epoch", version: "1:0.5-1" },
  { name: "epoch", version: "2:0.1-1" },
  { name: "provider", control: "Provides: other, virtual-name (= 1.0)\n" },
  { name: "pushy", control: "Recommends: optional\n" },
  { name: "optional" },
  { name: "groupmaker", postinst: "groupadd --force made-by-package" },
  { name: "fragile", postinst: "test -e /mended" },
  daemon("eager"),
  daemon("calm"),
  daemon("predicted"),
];

describeOnHosts(
  "package, with apt",
  () => {
    const server = sharedServer(async () => {
      await forgetPackages(server);
      await offerRepository(server.host, await tinyRepository(PACKAGES));
      await recordCalls(server, "apt-get");
    });
    const versionOf = (name) => server.sh(`dpkg-query --show --showformat='\${Version}' ${name}`);
    const aptActions = async () =>
      (await takeStepCalls(server)).map((call) => / (update|install|remove|--simulate)\b/.exec(call)[1]);

    test("ten missing packages take one refresh of the index and one installation", async () => {
      await server.sh("rm -rf /var/lib/apt/lists/*; : > /calls");
      const changed = await server.converge(TEN.map((name) => `package { '${name}': }`).join("\n"));
      expect(changed).toHaveLength(10);
      expect(await aptActions()).toEqual(["update", "--simulate", "install"]);
      expect(await server.sh("dpkg --list 'tiny*' | grep -c ^ii")).toBe("10");
    });

    test("one removed by hand is shown and put back, and a stale index is refreshed first", async () => {
      await server.converge("package { 'drifter': }");
      await server.sh(
        "dpkg --remove drifter; touch -d '2 days ago' /var/lib/apt/periodic/* /etc/apt/sources.list*; : > /calls",
      );
      expect(await server.drift("package { 'drifter': }")).toEqual(["installed: false → true"]);
      await server.converge("package { 'drifter': }");
      expect(await aptActions()).toEqual(["update", "--simulate", "install"]);
    });

    test("an upgrade keeps an edited configuration; removed is absent, but not purged", async () => {
      await server.converge("package { 'configured': ensure => '1.0' }");
      await server.sh("echo mine > /etc/configured.conf");
      expect(await server.drift("package { 'configured': ensure => '2.0' }")).toEqual(["version: 1.0 → 2.0"]);
      await server.converge("package { 'configured': ensure => '2.0' }");
      await server.converge("package { 'configured': ensure => 'absent' }");
      expect(await server.sh("cat /etc/configured.conf")).toBe("mine");
      await server.converge("package { 'configured': ensure => 'purged' }");
      expect(await server.exists("/etc/configured.conf")).toBe(false);
    });

    test("a version with an epoch converges, also downwards", async () => {
      await server.converge("package { 'epoch': ensure => '2:0.1-1' }");
      await server.converge("package { 'epoch': ensure => '1:0.5-1' }");
      expect(await versionOf("epoch")).toBe("1:0.5-1");
    });

    test("a virtual name is satisfied by its provider", async () => {
      await server.converge("package { 'virtual-name': }");
      expect(await versionOf("provider")).toBe("1.0");
    });

    test("latest upgrades, and refreshing the index alone notifies nobody", async () => {
      const latest = `
        package { 'tracked': ensure => 'latest', notify => exec['touch /restarted'] }
        exec { 'touch /restarted': refresh_only => true }`;
      await server.apply("package { 'tracked': ensure => '1.0' }");
      await server.converge(latest);
      expect(await versionOf("tracked")).toBe("2.0");
      await server.sh("rm /restarted; touch -d '2 days ago' /var/lib/apt/periodic/*");
      expect(await server.converge(latest)).toEqual(["refresh the package index"]);
    });

    test("a hold stays", async () => {
      await server.apply("package { 'held': ensure => '1.0' }");
      await server.sh("echo held hold | dpkg --set-selections");
      expect(await server.plan("package { 'held': ensure => 'latest' }")).toEqual([]);
      expect((await server.apply("package { 'held': ensure => '2.0' }")).problems).toContain("is on hold");
      expect(await versionOf("held")).toBe("1.0");
      expect(await server.sh("dpkg --get-selections held")).toMatch(/hold$/);
    });

    test("an unknown package is blamed alone, and is not taken for a pattern", async () => {
      const run = await server.apply("package { ['innocent', 'lib.x1']: }");
      expect(run).toMatchObject({
        changed: ["install package innocent"],
        failed: ["install package lib.x1"],
      });
      expect(run.problems).toContain("Unable to locate package");
    });

    test("a failure on an index that is hours old refreshes it and tries once more", async () => {
      await server.sh(
        "touch -d '3 hours ago' /etc/apt/sources.list*; touch -d '2 hours ago' /var/lib/apt/periodic/*; : > /calls",
      );
      expect((await server.apply("package { 'unheard-of': }")).state).toBe("failed");
      expect(await aptActions()).toEqual(["--simulate", "update", "--simulate"]);
    });

    test("a lock that another process holds is waited for, within the timeout", async () => {
      // dpkg holds its locks while it waits for its input to end.
      const holder = server.host.spawn(["dpkg", "--set-selections"]);
      await until("dpkg has the lock", () => server.sh("grep POSIX /proc/locks"));
      const impatient = await server.apply("package { 'patient': timeout => '300ms' }");
      expect(impatient.problems).toContain("Waiting for another package manager");

      await server.host.write({
        "/waiting/site.ms": "node default { exec { 'touch /begun': } package { 'patient': } }",
      });
      const patient = server.applyPolicy("/waiting");
      await until("the run has begun", () => server.exists("/begun"));
      holder.stdin.end();
      expect((await patient).changed).toContain("install package patient");
    });

    test("the agent's language makes no difference", async () => {
      const german = { LANG: "de_DE.UTF-8", LC_ALL: "C.UTF-8", LANGUAGE: "de" };
      expect(await server.converge("package { 'foreign': ensure => 'latest' }", german)).toContain(
        "install package foreign",
      );
    });

    test("start => false keeps a daemon from starting, for that package only", async () => {
      await server.converge("package { 'calm': start => false } package { 'eager': }");
      expect([await server.exists("/run/calm"), await server.exists("/run/eager")]).toEqual([false, true]);
    });

    test("recommends => false leaves out what is only recommended", async () => {
      await server.converge("package { 'pushy': recommends => false }");
      expect((await server.host.run(["dpkg", "--status", "optional"])).code).toBe(1);
    });

    test("a package and its service are both predicted on a bare host", async () => {
      const both = "service { 'predicted': } package { 'predicted': start => false }";
      expect((await server.plan(both)).filter(({ when }) => when === "always")).toMatchObject([
        { name: "install package predicted" },
        { name: "start service predicted", changes: ["state: stopped → running"] },
      ]);
      await server.converge(both);
    });

    test("a group that the package creates is rechecked and passes", async () => {
      const run = await server.apply(
        "package { 'groupmaker': } group { 'made-by-package': depends => package['groupmaker'] }",
      );
      expect(run.steps).toMatchObject([
        { state: "changed" },
        { name: "create group made-by-package", state: "unchanged" },
      ]);
    });

    test("a half-configured package is not installed, and an interrupted dpkg is finished", async () => {
      expect((await server.apply("package { 'fragile': }")).state).toBe("failed");
      await server.sh("touch /mended /var/lib/dpkg/updates/0000");
      await server.converge("package { ['fragile', 'recovered']: }");
    });
  },
  ["apt-get"],
);
