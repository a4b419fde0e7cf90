import { expect, test } from "vitest";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts, describeOnSystemd } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { literal } from "../types/server.ts";
import { startSshd } from "./daemons.ts";
import { applyCleanly, leftBehind, prunedServer } from "./pruned-server.ts";

const AT_BOOT = "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n";

const service = (name: string, more = "") => `service { '${name}': min_uptime => '0s', ${more} }\n`;

describeOnSystemd("pruning services, with systemd", () => {
  const server = prunedServer(undefined, { init: "systemd" });
  const stateOf = (name: string) =>
    server.sh(`systemctl show --value -p ActiveState -p UnitFileState ${name} | xargs`);
  const install = async (name: string, script = "", content = AT_BOOT) => {
    await server.host.write({ [`/lib/systemd/system/${name}.service`]: content });
    await server.sh(`systemctl daemon-reload; ${script}`);
  };

  test("its state and its enablement return, each when it is dropped", async () => {
    await install("idle");
    await install("busy", "systemctl enable --now busy");
    await server.converge(
      service("idle", "enable => true") + service("busy", "ensure => 'stopped', enable => false"),
    );
    await server.converge(service("idle") + service("busy", "ensure => 'stopped'"));
    expect([await stateOf("idle"), await stateOf("busy")]).toEqual(["active disabled", "inactive enabled"]);
    await server.converge("");
    expect([await stateOf("idle"), await stateOf("busy")]).toEqual(["inactive disabled", "active enabled"]);
  });

  test("it keeps running under another spelling, and is running afterwards under an alias", async () => {
    await install(
      "named",
      "ln -s named.service /lib/systemd/system/nickname.service; systemctl daemon-reload",
    );
    await server.converge(service("named"));
    expect(await server.plan(service("named.service"))).toEqual([]);
    await server.converge(service("nickname"));
    expect(await stateOf("named")).toBe("active disabled");
    await server.converge("");
    expect(await stateOf("named")).toBe("inactive disabled");
  });

  test("nothing is taken back of one that was found right, failed to start, or is gone", async () => {
    await install("found", "systemctl start found");
    await install("broken", "", "[Service]\nType=oneshot\nExecStart=false\n");
    await install("gone", "systemctl start gone");
    const run = await server.apply(
      service("found") + service("broken") + service("gone", "ensure => 'stopped'"),
    );
    expect([run.failed, run.changed]).toEqual([["start service broken"], ["stop service gone"]]);
    await install("broken", "systemctl start broken; rm /lib/systemd/system/gone.service");
    expect(await server.plan("")).toEqual([]);
    expect(await leftBehind(server)).toEqual([]);
  });

  test("one that ran as a dropped user fails the run that removes the user", async () => {
    await install("clerk", "", "[Service]\nUser=clerk\nExecStart=sleep infinity\n");
    const clerk = "service { 'clerk': after => user[] }";
    await server.converge(`user { 'clerk': system => true } ${clerk}`);
    expect((await server.apply(clerk)).failed).toEqual(["start service clerk"]);
  });

  test("a directory that is mounted on stays, and fails no run", async () => {
    await server.converge("file { '/srv/volume': ensure => 'directory' }");
    await server.sh("mount -t tmpfs -o mode=755 none /srv/volume");
    await applyCleanly(server, "");
    expect(await leftBehind(server)).toEqual([
      "directory /srv/volume: it cannot be restored: it is a mount point",
    ]);
  });

  test("one that somebody has masked stays stopped", async () => {
    await install("barred", "systemctl start barred");
    await server.converge(service("barred", "ensure => 'stopped'"));
    await server.sh("systemctl mask barred");
    await applyCleanly(server, "");
    expect(await leftBehind(server)).toEqual(["service barred: it cannot be restored: it is masked"]);
  });

  test("a unit that Mosa made is stopped and disabled, whoever started it", async () => {
    await server.converge(`systemd_unit { 'worker@.service': content => ${literal(AT_BOOT)} }`);
    await server.sh("systemctl enable --now worker@1");
    const pid = await server.sh("systemctl show --value -p MainPID worker@1");
    await server.converge("");
    expect(await server.exists(`/proc/${pid}`)).toBe(false);
    expect(
      await server.sh("find /etc/systemd -name 'worker*'; systemctl list-units --all --no-legend 'worker*'"),
    ).toBe("");
  });

  test("the instances of a template that was absent return with it", async () => {
    await server.host.write({ "/etc/systemd/system/old@.service": AT_BOOT });
    await server.sh("systemctl start old@1; systemctl enable old@2");
    await server.converge("systemd_unit { 'old@.service': ensure => 'absent' }");
    expect([await stateOf("old@1"), await leftBehind(server)]).toEqual(["inactive", []]);
    await server.converge("");
    expect([await stateOf("old@1"), await stateOf("old@2")]).toEqual(["active disabled", "inactive enabled"]);
  });

  test("a dropped drop-in restarts the service that it notified", async () => {
    await install("tuned", "systemctl start tuned");
    const environment = () =>
      server.sh("tr '\\0' ' ' < /proc/$(systemctl show --value -p MainPID tuned)/environ");
    await server.converge(`${service("tuned")} systemd_unit { 'tuned.service.d/mode.conf':
      content => "[Service]\\nEnvironment=MODE=fast\\n", notify => service['tuned'] }`);
    expect(await environment()).toContain("MODE=fast");
    await server.converge(service("tuned"));
    expect(await environment()).not.toContain("MODE");
    expect(await server.exists("/etc/systemd/system/tuned.service.d")).toBe(false);
  });
});

const SITE = `
  package { 'nginx': }
  service { 'nginx': reload => true, min_uptime => '0s' }
  for $name, $port in $vhosts {
    file { "/etc/nginx/conf.d/$name.conf":
      content => "server { listen 127.0.0.1:$port; return 200 $name; }",
      depends => package['nginx'],
      notify => service['nginx'],
    }
  }
  for $name in $apps {
    systemd_unit { "$name.service": content => ${literal(AT_BOOT)} }
    systemd_unit { "$name-report.service": content => "[Service]\\nType=oneshot\\nExecStart=true\\n" }
    systemd_unit { "$name-report.timer": content => "[Timer]\\nOnCalendar=daily\\n[Install]\\nWantedBy=timers.target\\n" }
    service { $name: enable => true, min_uptime => '0s' }
    service { "$name-report.timer": enable => true }
  }
  for $name, $key in $administrators {
    user { $name: groups => ['adm'], ssh_keys => [to_string(source("$key.pub"))] }
  }`;

describeOnSystemd(
  "a site whose data shrinks",
  () => {
    const server = prunedServer(
      async () => {
        await offerRepository(server.host, await downloadedRepository(["nginx", "nginx-common"]));
        await startSshd(server);
        await server.sh("rm -f /run/nologin; [ ! -e /usr/sbin/nginx ] || apt-get purge --yes 'nginx*'");
      },
      { init: "systemd" },
    );
    const get = (port: number) => server.sh(`curl --silent 127.0.0.1:${port} || echo refused`);
    const mainPid = (unit: string) => server.sh(`systemctl show --value -p MainPID ${unit}`);

    test("loses a vhost, an app with its timer, and an administrator, and in the end all", async () => {
      const less = `$vhosts = { 'blog' => 8001 } $apps = [] $administrators = { 'ada' => 'laptop' } ${SITE}`;
      const more = `$vhosts = { 'blog' => 8001, 'shop' => 8002 } $apps = ['cart']
        $administrators = { 'ada' => 'laptop', 'bo' => 'phone' } ${SITE}`;
      const packages = () => server.sh("dpkg --list | grep ^ii");
      const before = await packages();
      await server.converge(more);
      await until("nginx serves the shop", async () => (await get(8002)) === "shop");
      expect(await server.sh("ssh-as bo phone; systemctl is-active cart cart-report.timer")).toBe(
        "in\nactive\nactive",
      );
      const [nginx, app] = [await mainPid("nginx"), await mainPid("cart")];

      expect(await server.converge(less)).toContain("reload service nginx");
      await until("nginx has let the shop's port go", async () => (await get(8002)) === "refused");
      expect([await get(8001), await mainPid("nginx")]).toEqual(["blog", nginx]);
      expect(await server.exists(`/proc/${app}`)).toBe(false);
      expect(
        await server.sh(
          "find /etc/systemd /var/lib/systemd -name '*cart*'; systemctl list-units --all --no-legend 'cart*'",
        ),
      ).toBe("");
      expect(await server.sh("ssh-as bo phone; ssh-as ada laptop")).toBe("refused\nin");

      await server.converge("");
      expect([await get(8001), await server.sh("ssh-as ada"), await packages()]).toEqual([
        "refused",
        "refused",
        before,
      ]);
      expect(await leftBehind(server)).toEqual([]);
    });
  },
  ["curl", "ssh", "ssh-keygen"],
);

const SCRIPT = `#!/bin/sh
### BEGIN INIT INFO
# Provides: NAME
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in start) touch /run/NAME ;; stop) rm /run/NAME ;; status) test -e /run/NAME || exit 3 ;; esac
`;

describeOnHosts(
  "pruning services, with SysV scripts",
  () => {
    const server = prunedServer();

    test("their states and their links return", async () => {
      for (const name of ["idle", "busy"])
        await server.host.write({ [`/etc/init.d/${name}`]: SCRIPT.replaceAll("NAME", name) });
      await server.sh("chmod +x /etc/init.d/{idle,busy}; update-rc.d busy defaults; service busy start");
      const inspect = () => server.sh("find /run /etc/rc?.d -name '*idle' -o -name '*busy' | sort");
      const before = await inspect();
      await server.converge(
        service("idle", "enable => true") + service("busy", "ensure => 'stopped', enable => false"),
      );
      expect(await inspect()).toMatch(/rc2.d\/K..busy\n.*rc2.d\/S..idle/);
      await server.converge("");
      expect(await inspect()).toBe(before);
    });
  },
  ["update-rc.d"],
);
