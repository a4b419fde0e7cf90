import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";
import { offerRpms, RPM_PROGRAMS } from "../types/tiny-rpms.ts";

const inTwoVersions = (rpm) => ["1.0", "2.0"].map((version) => ({ ...rpm, version }));

const RPMS = [
  ...inTwoVersions({ name: "lib" }),
  ...inTwoVersions({ name: "core", tags: "Provides: installonlypkg(kernel)" }),
  ...inTwoVersions({ name: "postman", tags: "Provides: mta" }),
  { name: "app", tags: "Requires: lib" },
  { name: "plugin", tags: "Requires: app" },
  { name: "modern", tags: "Requires: lib >= 2.0" },
  { name: "successor", tags: "Obsoletes: postman < 9" },
  { name: "fork", tags: "Provides: lib\nConflicts: lib" },
];

describeOnHosts(
  "package, with dnf",
  () => {
    const server = sharedServer(() => offerRpms(server, RPMS));
    const packages = async () => (await server.sh("rpm -qa --qf '%{NAME}-%{VERSION}\\n' | sort")).split("\n");
    const startWith = (...rpms) =>
      server.sh(`
        rpm -qa | xargs -r rpm --erase
        rpm --install ${rpms.map((rpm) => `/srv/rpm/noarch/${rpm}-1.noarch.rpm`).join(" ")}`);

    async function expectRefused(policy, reason) {
      const before = await packages();
      expect((await server.apply(policy)).problems).toMatch(reason);
      expect(await packages()).toEqual(before);
    }

    test("any of several installed versions satisfies, and a missing one is added", async () => {
      await startWith("core-2.0");
      await server.converge("package { 'core': ensure => '1.0' }");
      expect(await packages()).toEqual(["core-1.0", "core-2.0"]);
      for (const version of ["1.0-1", "2.0", "0:2.0-1"])
        expect(await server.plan(`package { 'core': ensure => '${version}' }`)).toEqual([]);
      expect(await server.drift("package { 'core': ensure => '3.0' }")).toEqual(["installed: false → true"]);
    });

    test("a name with an architecture takes a version, with or without its release", async () => {
      await startWith("lib-2.0");
      await server.converge(
        "package { 'lib.noarch': ensure => '1.0' } package { 'core.noarch': ensure => '1.0-1' }",
      );
      expect(await packages()).toEqual(["core-1.0", "lib-1.0"]);
    });

    test("a provided name is upgraded through its provider, and cannot be absent", async () => {
      await startWith("postman-1.0", "fork-1.0");
      await expectRefused("package { 'mta': ensure => 'absent' }", "a name that postman provides");
      expect(await server.plan("package { 'lib': ensure => 'absent' }")).toEqual([]);
      await server.sh("echo obsoletes=false >> /etc/dnf/dnf.conf");
      await server.converge("package { 'mta': ensure => 'latest' }");
      await server.sh("sed -i /^obsoletes=/d /etc/dnf/dnf.conf");
      expect(await packages()).toEqual(["fork-1.0", "postman-2.0"]);
    });

    test("a declared package is not removed along with another, nor moved from its version", async () => {
      await startWith("lib-1.0", "app-1.0", "postman-2.0");
      await expectRefused(
        "package { 'app': } package { 'lib': ensure => 'absent' }",
        "removing lib would remove app, which package['app'] declares",
      );
      await expectRefused(
        "package { ['mta', 'successor']: }",
        "installing successor would remove postman, which package['mta'] needs",
      );
      await expectRefused(
        "package { 'lib': ensure => '1.0' } package { 'modern': }",
        /modern.* requires lib/,
      );
    });

    test("a package that is declared absent does not come as a dependency", async () => {
      await startWith("core-1.0");
      await expectRefused(
        "package { ['lib', 'fork']: ensure => 'absent' } package { 'app': }",
        /app.* requires lib/,
      );
    });

    test("the plan of a removal names the dependants, and theirs", async () => {
      await startWith("lib-2.0", "app-1.0", "plugin-1.0", "core-1.0");
      expect(await server.drift("package { 'lib': ensure => 'absent' }")).toContain(
        "also_removed: app,plugin → ",
      );
    });

    test("a removal leaves unused dependencies and protected packages, and reports the dependants", async () => {
      await startWith("core-1.0", "postman-2.0");
      await server.sh(
        "dnf --assumeyes --exclude=fork install modern; mkdir -p /etc/dnf/protected.d; echo core > /etc/dnf/protected.d/core.conf",
      );
      await expectRefused(
        "package { 'postman': } package { 'core': ensure => 'absent' }",
        "protected packages: core",
      );
      await server.converge("package { 'modern': ensure => 'absent' }");
      expect(await packages()).toContain("lib-2.0");
      await server.converge("package { 'lib': ensure => '2.0' } package { 'app': }");
      const { steps } = await server.apply("package { 'lib': ensure => 'absent' }");
      expect(steps).toMatchObject([{ state: "changed", warning: "also removed: app" }]);
    });
  },
  RPM_PROGRAMS,
);
