import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts, type ThrowawayHost, throwawayHost } from "../support/throwaway-host.ts";

const ASKER = `import { execFileSync } from "node:child_process";
  import { obtainRedisProgram } from "./shared/store/private-redis/program.ts";
  obtainRedisProgram(console.log).then(
    ({ path, env }) => console.log(path, execFileSync(path, ["--version"], { env }).toString()),
    (error) => console.log(error.message));`;

/** Without Redis or the libraries that only it needs, and with empty package lists. */
async function hostWithoutRedis() {
  const host = await throwawayHost();
  const { outputFiles } = buildSync({
    stdin: { contents: ASKER, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    write: false,
  });
  await host.write({ "/ask.cjs": outputFiles[0]!.text });
  await host.sh(`install -d -o nobody /home/user; cp -a /usr/bin/redis-check-rdb /usr/lib/*/liblzf.so.1* /opt
    dpkg --remove --force-depends --no-triggers redis-sentinel redis-server redis-tools liblzf1 2>&1`);
  return host;
}

function ask(host: ThrowawayHost, HOME = "/home/user") {
  return host.sh("setpriv --reuid=nobody --regid=nogroup --clear-groups node /ask.cjs", { env: { HOME } });
}

describeOnHosts(
  "where no Redis is installed, an ordinary user",
  () => {
    test("gets apt's, once for all who ask at a time, or else the command that would install it", async () => {
      const host = await hostWithoutRedis();
      expect(await ask(host)).toMatch(
        /failed: [^]*\n {2}sudo sh -c 'apt-get update && apt-get install redis-server'\n$/,
      );

      await host.sh(
        `cp -r ${await downloadedRepository(["redis-server", "redis-tools", "liblzf1"])} /srv/packages`,
      );
      await offerRepository(host, "/srv/packages");
      const answers = await Promise.all([ask(host), ask(host), ask(host)]);
      for (const answer of answers)
        expect(answer).toMatch(/^\/home\/user\/\.cache\/mosa\/\S+ Redis server v=/m);
      expect(answers.filter((answer) => answer.includes("Downloading"))).toHaveLength(1);
      expect(await host.sh("ls /var/lib/apt/lists /home/user/.cache/mosa")).toMatch(
        /^\S+\nlocks\nredis-\w+\n\n\S+\n$/,
      );
    });

    test("gets dnf's, also with no home directory", async () => {
      const host = await hostWithoutRedis();
      const specification = (name: string, requires: string, directory: string, files: string) =>
        `Name: ${name}\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\nAutoReqProv: no\n${requires}\n%description\n%install\nmkdir -p %buildroot${directory}\ncp -a ${files}\n%files\n${directory}/*\n`;
      await host.write({
        "/redis.spec": specification(
          "redis",
          "Requires: lzf",
          "/usr/bin",
          "/opt/redis-check-rdb %buildroot/usr/bin/redis-server",
        ),
        "/lzf.spec": specification("lzf", "", "/usr/lib64", "/opt/liblzf* %buildroot/usr/lib64"),
        // Debian's rpm would keep its database in the home directory.
        "/etc/rpm/macros": "%_dbpath /var/lib/rpm\n",
        "/etc/yum.repos.d/local.repo": "[local]\nname=local\nbaseurl=file:///srv/rpms\ngpgcheck=0\n",
      });
      await host.sh(`rpmbuild --quiet -bb -D '_rpmdir /srv/rpms' -D '__os_install_post %nil' /*.spec 2>&1
        createrepo_c --quiet --general-compress-type gz /srv/rpms; rpm --initdb; rm /usr/bin/apt-get`);
      expect(await ask(host, "/nonexistent")).toMatch(/^\/tmp\/mosa-cache-65534\/\S+ Redis server v=/m);
    });
  },
  ["apt-get", "redis-server", "dnf", "rpmbuild", "createrepo_c"],
);
