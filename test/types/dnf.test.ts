import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "./server.ts";
import { recordCalls, takeCalls } from "./tiny-packages.ts";

const spec = (name, version, more = "") =>
  `Name: ${name}\nVersion: ${version}\nRelease: 1\n${more}\nSummary: test\nLicense: MIT\nBuildArch: noarch\n%description\n%files\n`;

describeOnHosts(
  "package, with dnf",
  () => {
    const server = sharedServer(async () => {
      await server.host.write({
        "/etc/os-release": 'ID="rocky"\nID_LIKE="rhel fedora"\nVERSION_ID="9.4"\n',
        "/etc/dnf/vars/releasever": "9",
        "/etc/yum.repos.d/local.repo": "[local]\nname=local\nbaseurl=file:///srv/rpm\ngpgcheck=0\n",
        // Debian's rpm keeps its database in the home directory.
        "/etc/rpm/macros": "%_dbpath /var/lib/rpm\n%__os_install_post %{nil}\n",
        "/specs/a.spec": spec("alpha", "1.0", "Provides: first-letter"),
        "/specs/b1.spec": spec("beta", "1.0", "Epoch: 3"),
        "/specs/b2.spec": spec("beta", "2.0", "Epoch: 3"),
      });
      // Debian's dnf-plugins-core turns on a repository of its own, which wants signatures.
      await server.sh(
        "rm -f /etc/dnf/plugins/local.conf /usr/lib/python3/dist-packages/dnf-plugins/local.py; rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' /specs/*.spec; createrepo_c --quiet /srv/rpm",
      );
      await recordCalls(server, "dnf");
    });

    test("installs in one process, upgrades, downgrades, mends and removes", async () => {
      await server.converge("package { 'first-letter': } package { 'beta': ensure => '1.0' }");
      expect(await takeCalls(server)).toEqual(["dnf --assumeyes install first-letter beta-1.0"]);

      expect(await server.converge("package { 'beta': ensure => 'latest' }")).toEqual([
        "upgrade package beta",
      ]);
      await server.sh("rpm --erase alpha");
      const pinned = "package { 'alpha': } package { 'beta': ensure => '3:1.0-1' }";
      expect(await server.drift(pinned)).toEqual(["installed: false → true", "version: 2.0 → 1.0"]);
      await server.converge(pinned);

      await server.converge("package { ['alpha', 'beta']: ensure => 'absent' }");
      expect(await server.sh("rpm --query --all")).toBe("");
    });

    test("an unknown package fails in dnf's words", async () => {
      expect((await server.apply("package { 'gamma': }")).problems).toContain("Unable to find a match");
    });
  },
  ["dnf", "rpmbuild", "createrepo_c"],
);
