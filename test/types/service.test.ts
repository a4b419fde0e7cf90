import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { describeOnHosts, describeOnSystemd } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { literal, type Server, sharedServer } from "./server.ts";
import { recordCalls, takeCalls } from "./tiny-packages.ts";

const DAEMON = `${process.execPath} ${ROOT}test/types/daemon.mjs`;
const ASK = "curl --silent 127.0.0.1";
const AWAIT_ANSWER = `until ${ASK}; do sleep 0.02; done`;

const INIT_SCRIPT = `#!/bin/sh
### BEGIN INIT INFO
# Provides: app
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
daemon="start-stop-daemon --pidfile /run/app.pid"
case $1 in
  status) $daemon --status ;;
  start) $daemon --start --oknodo --background --make-pidfile --exec ${DAEMON.replace(" ", " -- ")}; ${AWAIT_ANSWER} ;;
  stop) $daemon --stop --retry 10 ;;
  restart) $0 stop; $0 start ;;
  reload) ${ASK}/reload ;;
esac
`;

// The tests restart it more often than systemd allows by default.
const UNIT = `[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=${DAEMON}
ExecStartPost=sh -c '${AWAIT_ANSWER}'
ExecReload=${ASK}/reload
[Install]
WantedBy=multi-user.target
`;

/** What the daemon says of itself, or nothing if its port is closed. */
async function askDaemon(server: Server) {
  const { code, stdout } = await server.host.run(ASK.split(" "));
  return code === 0 ? JSON.parse(stdout) : undefined;
}

const INIT_SYSTEMS = {
  systemd: {
    describe: (title, suite) => describeOnSystemd(title, suite, ["curl"]),
    init: "systemd",
    install: (server) => server.host.write({ "/etc/systemd/system/app.service": UNIT }),
    start: "systemctl start app",
    bootLinks: "/etc/systemd/system/multi-user.target.wants/app.service",
  },
  SysV: {
    describe: (title, suite) => describeOnHosts(title, suite, ["curl", "start-stop-daemon", "update-rc.d"]),
    init: "none",
    install: async (server) => {
      await server.host.write({ "/etc/init.d/app": INIT_SCRIPT });
      await server.sh("chmod +x /etc/init.d/app");
    },
    start: "/etc/init.d/app start",
    bootLinks: "/etc/rc2.d/S??app",
  },
} as const;

const configured = (content, service = "") => `
  file { '/etc/app.conf': content => '${content}', notify => service['app'] }
  service { 'app': min_uptime => '0s', ${service} }`;

for (const [name, { describe, init, install, start, bootLinks }] of Object.entries(INIT_SYSTEMS)) {
  describe(`service, with ${name}`, () => {
    const server = sharedServer(install, { init });
    const startsAtBoot = async () => (await server.host.run(["sh", "-c", `ls ${bootLinks}`])).code === 0;

    /** What a run did to the daemon, by the daemon's own account. */
    const actionsOf = async (declarations) => {
      await server.sh(": > /events");
      await server.converge(declarations);
      const events = (await server.sh("cat /events")).replaceAll("stop\nstart", "restart");
      return events.split("\n").map((event) => `${event} app`);
    };

    test("a first run starts it once, and a change restarts it once", async () => {
      expect(await actionsOf(configured("1", "enable => true"))).toEqual(["start app"]);
      const first = await askDaemon(server);
      expect([first.configuration, await startsAtBoot()]).toEqual(["1", true]);

      expect(await actionsOf(configured("2"))).toEqual(["restart app"]);
      expect(await askDaemon(server)).toMatchObject({ configuration: "2" });
      expect(await server.exists(`/proc/${first.pid}`)).toBe(false);
    });

    test("reload serves a refresh, but not what restart_on names", async () => {
      const policy = (content, port) => `
        file { '/etc/app.port': content => '${port}' }
        ${configured(content, "reload => true, restart_on => file['/etc/app.port']")}`;
      await server.sh(`printf 80 > /etc/app.port; ${start}`);
      const { pid } = await askDaemon(server);
      expect(await actionsOf(policy("3", 80))).toEqual(["reload app"]);
      expect(await askDaemon(server)).toEqual({ pid, configuration: "3" });

      expect(await actionsOf(policy("3", 81))).toEqual(["restart app"]);
      expect((await askDaemon(server)).pid).not.toBe(pid);
      expect(await actionsOf(policy("both", 82))).toEqual(["restart app"]);
      expect(await askDaemon(server)).toMatchObject({ configuration: "both" });
    });

    test("a restart that a failed run left pending happens in the next", async () => {
      const policy = `${configured("4")} exec { 'test -e /fixed': before => service['app'], creates => '/fixed' }`;
      await server.sh(start);
      const before = await askDaemon(server);
      expect((await server.apply(policy)).state).toBe("failed");
      expect(await askDaemon(server)).toEqual(before);

      await server.sh("touch /fixed");
      expect(await actionsOf(policy)).toEqual(["restart app"]);
      expect(await askDaemon(server)).toMatchObject({ configuration: "4" });
    });

    test("one that died is shown and started", async () => {
      await server.sh(start);
      const { pid } = await askDaemon(server);
      await server.sh(`kill -KILL ${pid}`);
      await until("it is gone", async () => !(await server.exists(`/proc/${pid}`)));
      expect(await server.drift("service { 'app': }")).toEqual(["state: stopped → running"]);
      expect(await actionsOf("service { 'app': min_uptime => '0s' }")).toEqual(["start app"]);
      expect(await askDaemon(server)).toBeDefined();
    });

    test("one that is to be stopped is not refreshed, and can be disabled and enabled again", async () => {
      await server.apply("service { 'app': enable => true }");
      expect(await actionsOf(configured("5", "ensure => 'stopped', enable => false"))).toEqual(["stop app"]);
      expect([await askDaemon(server), await startsAtBoot()]).toEqual([undefined, false]);

      expect(await server.converge("service { 'app': ensure => 'stopped', enable => true }")).toEqual([
        "enable service app",
      ]);
      expect([await askDaemon(server), await startsAtBoot()]).toEqual([undefined, true]);
    });

    test("one that does not exist is stopped and disabled already", async () => {
      expect(await server.plan("service { 'ghost': ensure => 'stopped', enable => false }")).toEqual([]);
    });
  });
}

describeOnSystemd(
  "systemd_unit",
  () => {
    const server = sharedServer(() => recordCalls(server, "systemctl"), { init: "systemd" });
    const worker = (release) => `
      service { 'worker': min_uptime => '0s', enable => true, subscribe => systemd_unit['worker.service'] }
      systemd_unit { 'worker.service': content => ${literal(UNIT.replace("[Install]", `Environment=RELEASE=${release}\n$&`))} }
      systemd_unit { 'worker.service.d/limits.conf': content => "[Service]\\nLimitNOFILE=777" }`;
    const takeActions = async () =>
      (await takeCalls(server))
        .map((call) => call.replace("systemctl ", ""))
        .filter((call) => !/^(show|list-units|reset-failed|enable|disable) /.test(call));

    test("is loaded once before its service starts or restarts, and removed after it stops", async () => {
      await server.converge(worker("1"));
      expect(await takeActions()).toEqual(["daemon-reload", "start worker.service"]);
      const { pid } = await askDaemon(server);
      expect(await server.host.read(`/proc/${pid}/limits`)).toMatch(/open files +777 /);

      await server.sh("echo '# edit' >> /etc/systemd/system/worker.service");
      await server.converge(worker("1"));
      expect(await takeActions()).toEqual(["daemon-reload", "restart worker.service"]);
      expect((await askDaemon(server)).pid).not.toBe(pid);

      await server.converge(worker("2"));
      expect(await askDaemon(server)).toMatchObject({ release: "2" });

      await server.converge(`
        systemd_unit { ['worker.service', 'worker.service.d/limits.conf']: ensure => 'absent' }
        service { 'worker': ensure => 'stopped', enable => false }`);
      expect((await takeActions()).slice(-2)).toEqual(["stop worker.service", "daemon-reload"]);
      expect(await server.sh("find /etc/systemd -name 'worker*' -not -type d")).toBe("");
      expect(await askDaemon(server)).toBeUndefined();
      expect(await server.sh("systemctl show --value -p LoadState worker")).toBe("not-found");
    });

    test("a unit that cannot be enabled is left as it is", async () => {
      await server.converge(`
        systemd_unit { 'plain.service': content => "[Service]\\nExecStart=sleep 1000" }
        service { 'plain': min_uptime => '0s', enable => true }`);
      expect(await server.sh("systemctl is-enabled plain; systemctl is-active plain")).toBe("static\nactive");
    });

    test("a systemctl that exits 0 without an answer, as in a chroot, is not believed", async () => {
      const run = await server.apply("service { 'app': }", { SYSTEMD_OFFLINE: "1" });
      expect(run.problems).toContain("systemd does not answer");
    });
  },
  ["curl"],
);
