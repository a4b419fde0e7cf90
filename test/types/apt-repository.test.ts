import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "./server.ts";
import { forgetPackages, recordCalls, takeCalls, takeStepCalls, tinyRepository } from "./tiny-packages.ts";

describeOnHosts(
  "apt_repository",
  () => {
    const server = sharedServer(async () => {
      await forgetPackages(server);
      await recordCalls(server, "apt-get");
      await server.sh(`
        cp -r ${await tinyRepository([{ name: "vendored" }])} /srv/apt
        mkdir -p /policy /srv/empty && touch /srv/empty/Packages && cd /srv/apt
        export GNUPGHOME=$(mktemp -d)
        for name in vendor stranger; do
          gpg --quiet --batch --passphrase '' --quick-generate-key $name ed25519
          gpg --export $name > /policy/$name.gpg
        done
        gpg --armor --export vendor > /policy/vendor.asc
        printf 'Date: %s\\nSHA256:\\n %s %s Packages\\n' "$(date -Ru)" $(sha256sum < Packages | cut -c-64) $(wc -c < Packages) |
          gpg --local-user vendor --clearsign > InRelease`);
    });
    const vendor = (key) =>
      `apt_repository { 'vendor': uri => 'file:/srv/apt', suite => './', key => ${key} }`;

    test("a key that did not sign it fails the repository and its packages, run after run", async () => {
      const policy = `package { 'vendored': } ${vendor("source('stranger.gpg')")}`;
      expect((await server.apply(policy)).problems).toContain("NO_PUBKEY");
      expect((await server.apply(policy)).failed).toEqual(["refresh the package index for vendor"]);
    });

    test("packages follow it, after one refresh for all repositories", async () => {
      await takeCalls(server);
      await server.converge(`
        package { 'vendored': }
        ${vendor("source('vendor.asc')")}
        apt_repository { 'empty': uri => 'file:/srv/empty', suite => './', trusted => true }`);
      expect(await takeStepCalls(server)).toEqual([
        expect.stringMatching(/update$/),
        expect.stringMatching(/--simulate install vendored$/),
        expect.stringMatching(/--no-remove install vendored$/),
      ]);
    });

    test("a binary key works, and damage is mended", async () => {
      await server.converge(vendor("source('vendor.gpg')"));
      await server.sh("echo junk > /etc/apt/sources.list.d/vendor.sources");
      expect(await server.converge(vendor("source('vendor.gpg')"))).toContain(
        "refresh the package index for vendor",
      );
    });

    test("it can depend on a package, and take a key that is on the node", async () => {
      await server.converge(`
        package { 'vendored': }
        apt_repository { 'vendor':
          uri => 'file:/srv/apt', suite => './', key => '/policy/vendor.gpg', depends => package['vendored'],
        }`);
    });

    test("a component that the repository lacks is a warning", async () => {
      await server.sh(`
        mkdir -p /srv/empty/dists/stable/main/binary-all && cd /srv/empty/dists/stable
        touch main/binary-all/Packages
        printf 'Components: main\\nDate: %s\\nSHA256:\\n %s 0 main/binary-all/Packages\\n' "$(date -Ru)" $(sha256sum < /dev/null | cut -c-64) > Release`);
      const { steps } = await server.apply(
        "apt_repository { 'empty': uri => 'file:/srv/empty', suite => 'stable', components => ['mian'], trusted => true }",
      );
      expect(steps.at(-1).warning).toContain("doesn't have the component 'mian'");
    });

    test("removal leaves a keyring that is given by its path", async () => {
      await server.sh("cp /policy/vendor.gpg /etc/apt/keyrings/empty.gpg");
      await server.converge(
        "apt_repository { 'empty': ensure => 'absent', key => '/etc/apt/keyrings/empty.gpg' }",
      );
      expect(await server.exists("/etc/apt/keyrings/empty.gpg")).toBe(true);
    });

    test("removal takes its keys and its index", async () => {
      await server.converge("apt_repository { 'vendor': ensure => 'absent' }");
      expect(await server.sh("find /etc/apt /var/lib/apt/lists -name 'vendor.*' -o -name '_srv_apt*'")).toBe(
        "",
      );
    });
  },
  ["apt-get", "gpg"],
);
