import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "./server.ts";
import { recordCalls, takeCalls } from "./tiny-packages.ts";
import { offerRpms, RPM_PROGRAMS } from "./tiny-rpms.ts";

describeOnHosts(
  "package, with dnf",
  () => {
    const server = sharedServer(async () => {
      await offerRpms(server, [
        { name: "alpha", tags: "Provides: first-letter" },
        { name: "beta", version: "1.0", tags: "Epoch: 3" },
        { name: "beta", version: "2.0", tags: "Epoch: 3" },
      ]);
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
  RPM_PROGRAMS,
);
