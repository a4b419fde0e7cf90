import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "./server.ts";
import { takeCalls } from "./tiny-packages.ts";

/** No systemd can run here. The real systemctl still enables units, and this answers for the rest. */
const SYSTEMCTL = `#!/bin/sh
case $1 in
  is-enabled | enable | disable) exec /bin/systemctl --root=/ "$@" ;;
  is-active) if [ -e "/run/up-$2" ]; then echo active; else echo inactive; exit 3; fi; exit ;;
  start | restart) touch "/run/up-$2" ;;
  stop) rm "/run/up-$2" ;;
esac
echo "$@" >> /calls
`;

const INIT_SCRIPT = `#!/bin/sh
### BEGIN INIT INFO
# Provides: app
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
  status) test -e /run/up-app; exit ;;
  start | restart) touch /run/up-app ;;
  stop) rm /run/up-app ;;
esac
echo "$1 app" >> /calls
`;

const UNIT = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n";

async function standInForSystemd(server) {
  await server.host.write({
    "/usr/local/sbin/systemctl": SYSTEMCTL,
    "/etc/systemd/system/app.service": UNIT,
  });
  await server.sh("chmod +x /usr/local/sbin/systemctl; mkdir -p /run/systemd/system");
}

async function installInitScript(server) {
  await server.host.write({ "/etc/init.d/app": INIT_SCRIPT });
  await server.sh("chmod +x /etc/init.d/app");
}

const configured = (content, service = "") => `
  file { '/etc/app.conf': content => '${content}', notify => service['app'] }
  service { 'app': ${service} }`;

for (const [init, prepare] of Object.entries({ systemd: standInForSystemd, SysV: installInitScript })) {
  describeOnHosts(
    `service, with ${init}`,
    () => {
      const server = sharedServer(prepare);
      const actionsOf = async (declarations) => {
        await takeCalls(server);
        await server.converge(declarations);
        return takeCalls(server);
      };

      test("a first run starts it once, and a change restarts it once", async () => {
        expect(await actionsOf(configured("1", "enable => true"))).toEqual(["start app"]);
        expect(await actionsOf(configured("2"))).toEqual(["restart app"]);
      });

      test("reload serves a refresh, but not what restart_on names", async () => {
        const policy = (content, port) => `
          file { '/etc/app.port': content => '${port}' }
          ${configured(content, "reload => true, restart_on => file['/etc/app.port']")}`;
        await server.sh("printf 80 > /etc/app.port; touch /run/up-app");
        expect(await actionsOf(policy("3", 80))).toEqual(["reload app"]);
        expect(await actionsOf(policy("3", 81))).toEqual(["restart app"]);
        expect(await actionsOf(policy("both", 82))).toEqual(["restart app"]);
      });

      test("a restart that a failed run left owed happens in the next", async () => {
        const policy = `${configured("4")} exec { 'test -e /fixed': before => service['app'], creates => '/fixed' }`;
        await server.sh("touch /run/up-app");
        expect((await server.apply(policy)).state).toBe("failed");
        await server.sh("touch /fixed");
        expect(await actionsOf(policy)).toEqual(["restart app"]);
      });

      test("one that died is shown and started", async () => {
        await server.sh("rm -f /run/up-app");
        expect(await server.drift("service { 'app': }")).toEqual(["state: stopped → running"]);
        expect(await actionsOf("service { 'app': }")).toEqual(["start app"]);
      });

      test("one that is to be stopped is not refreshed, and can be disabled and enabled again", async () => {
        await server.apply("service { 'app': enable => true }");
        expect(await actionsOf(configured("5", "ensure => 'stopped', enable => false"))).toEqual([
          "stop app",
        ]);
        expect(await server.converge("service { 'app': ensure => 'stopped', enable => true }")).toEqual([
          "enable service app",
        ]);
      });

      test("one that does not exist is stopped and disabled already", async () => {
        expect(await server.plan("service { 'ghost': ensure => 'stopped', enable => false }")).toEqual([]);
      });
    },
    ["systemctl", "update-rc.d"],
  );
}

describeOnHosts(
  "systemd_unit",
  () => {
    const server = sharedServer(standInForSystemd);
    const worker = `
      service { 'worker': enable => true, subscribe => systemd_unit['worker.service'] }
      systemd_unit { 'worker.service': content => '${UNIT}' }
      systemd_unit { 'worker.service.d/limits.conf': content => '[Service]' }`;

    test("is loaded once before its service starts or restarts, and removed after it stops", async () => {
      await server.converge(worker);
      expect(await takeCalls(server)).toEqual(["daemon-reload", "start worker"]);

      await server.sh("echo '# edit' >> /etc/systemd/system/worker.service");
      await server.converge(worker);
      expect(await takeCalls(server)).toEqual(["daemon-reload", "restart worker"]);

      await server.converge(`
        systemd_unit { ['worker.service', 'worker.service.d/limits.conf']: ensure => 'absent' }
        service { 'worker': ensure => 'stopped', enable => false }`);
      expect((await takeCalls(server)).slice(-2)).toEqual(["stop worker", "daemon-reload"]);
      expect(await server.sh("find /etc/systemd -name 'worker*' -not -type d")).toBe("");
    });

    test("a unit that cannot be enabled is left as it is", async () => {
      await server.converge(
        "systemd_unit { 'plain.service': content => '[Service]' } service { 'plain': enable => true }",
      );
    });

    test("a systemctl that exits 0 without an answer is not believed", async () => {
      await server.host.write({
        "/usr/local/sbin/systemctl": "#!/bin/sh\necho Running in chroot, ignoring >&2",
      });
      expect((await server.apply("service { 'app': }")).problems).toContain("systemd does not answer");
    });
  },
  ["systemctl"],
);
