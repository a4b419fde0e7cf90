import { describe, expect, test } from "vitest";
import { offerRepository } from "../support/debian-packages.ts";
import { describeOnSystemd } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { literal, type Server, sharedServer } from "../types/server.ts";
import { forgetPackages, recordCalls, takeCalls, tinyRepository } from "../types/tiny-packages.ts";

const OWN = "/etc/systemd/system";
const PACKAGED = "/lib/systemd/system";
const SLEEPS = "[Service]\nExecStart=sleep infinity\n";
const AT_BOOT = `${SLEEPS}[Install]\nWantedBy=multi-user.target\n`;

const unit = (name: string, content: string, more = "") =>
  `systemd_unit { '${name}': content => ${literal(content)}, ${more} }\n`;

/** With no wait, for tests of something else. */
const service = (name: string, more = "") => `service { '${name}': min_uptime => '0s', ${more} }\n`;

function machineOf(server: Server) {
  return {
    property: (name: string, key: string) => server.sh(`systemctl show --value -p ${key} '${name}'`),
    links: (pattern: string) =>
      server.sh(
        `find ${OWN} -type l \\( -name '${pattern}' -o -lname '*/${pattern}' \\) -printf '%P\\n' | sort | xargs`,
      ),
  };
}

describeOnSystemd("a service that Mosa starts", () => {
  const server = sharedServer(undefined, { init: "systemd" });
  const { property } = machineOf(server);
  const stepOf = (run, name: string) => run.steps.find((step) => step.name === name);

  test("fails with its last log lines unless it stays up, and what follows it is skipped", async () => {
    const says = (script: string) => `[Service]\nExecStart=sh -c 'echo last words; ${script}'\n`;
    const cases = {
      mistyped: ["[Service]\nExecStart=/usr/bin/slep 1", "exited with status 203", "/usr/bin/slep"],
      exits: [says("exit 1"), "did not stay up: its process exited with status 1", "last words"],
      later: [says("sleep 0.5; kill -KILL 0"), "was killed by signal 9", "last words"],
      ends: [says("sleep 0.5"), "did not stay up", "last words"],
      chatty: [says("seq 500; sleep 0.2; exit 1"), "exited with status 1", /: 499\n.*: 500\n/],
      loops: [`${says("sleep 0.7; exit 1")}Restart=always\nRestartSec=0`, "is in a crash loop", "last words"],
      pauses: [`${says("exit 1")}Restart=always\nRestartSec=1h`, "is in a crash loop", "last words"],
      unready: [
        `${says("exit 3")}Type=notify`,
        "failed to start: its process exited with status 3",
        "last words",
      ],
      unmet: [`[Unit]\nConditionPathExists=/nope\n${SLEEPS}`, "conditions is not met", "/nope"],
      vetoed: [`${SLEEPS}ExecCondition=false`, "conditions is not met", "exec-condition"],
      refused: ["[Service]\nExecStrat=true", "has a unit file that systemd refuses", "ExecStrat"],
      "failed-job": [`${says("exit 4")}Type=oneshot`, "exited with status 4", "last words"],
      "unmet-job": [`[Unit]\nConditionPathExists=/nope\n${says("true")}Type=oneshot`, "is not met", "/nope"],
    } as const;
    const run = await server.apply(
      Object.entries(cases)
        .map(
          ([name, [content]]) => `${unit(`${name}.service`, content)} service { '${name}': }
          file { '/after-${name}': depends => service['${name}'] }`,
        )
        .join("\n"),
    );
    for (const [name, [, reason, log]] of Object.entries(cases)) {
      const step = stepOf(run, `start service ${name}`);
      expect.soft(step, name).toMatchObject({ state: "failed", reason: expect.stringContaining(reason) });
      expect.soft(step.output, name).toMatch(log);
    }
    expect(await server.sh("find / -maxdepth 1 -name 'after-*'")).toBe("");
  });

  test("is not taken for converged by the next run while it loops, and is once it has recovered", async () => {
    await server.host.write({
      [`${OWN}/flaky.service`]: `[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=always\nRestartSec=0
ExecStart=sh -c 'test -e /healed && touch /recovered && exec sleep infinity; sleep 0.4; exit 1'`,
    });
    const policy = "service { 'flaky': min_uptime => '1s' }";
    expect((await server.apply(policy)).state).toBe("failed");
    expect((await server.apply(policy)).state).toBe("failed");
    await server.sh("touch /healed; until [ -e /recovered ]; do sleep 0.05; done");
    const pid = await property("flaky", "MainPID");
    expect((await server.apply(policy)).state).toBe("unchanged");
    expect([await server.plan(policy), await property("flaky", "MainPID")]).toEqual([[], pid]);
  });

  test("is found in a crash loop that something else started, but not after one restart", async () => {
    const restarting = (script: string) =>
      `[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=always\nRestartSec=0\nExecStart=sh -c '${script}'`;
    await server.host.write({
      [`${OWN}/spinning.service`]: restarting(
        "test -e /calm && touch /calmed && exec sleep infinity; sleep 0.8; exit 1",
      ),
      [`${OWN}/recycled.service`]: restarting("test -e /recycled && exec sleep infinity; touch /recycled"),
    });
    await server.sh("systemctl start spinning recycled");
    await until("it loops", async () => Number(await property("spinning", "NRestarts")) > 3);
    const policy = "service { ['spinning', 'recycled']: }";
    expect((await server.apply(policy)).steps).toMatchObject([
      { name: "start service spinning", reason: expect.stringContaining("is in a crash loop") },
    ]);
    await server.sh("touch /calm; until [ -e /calmed ]; do sleep 0.05; done");
    expect((await server.apply(policy)).state).toBe("unchanged");
    expect(await server.plan(policy)).toEqual([]);
  });

  test.each([
    ["running", "true"],
    ["stopped", "systemctl stop typo"],
  ])("fails if systemd refuses its new unit, also while it is %s", async (_, script) => {
    const policy = (content: string) =>
      `${unit("typo.service", content)} ${service("typo", "enable => true")}`;
    await server.converge(policy(AT_BOOT));
    await server.sh(script);
    for (const _run of ["first", "second"])
      expect((await server.apply(policy(AT_BOOT.replace("Start", "Strat")))).problems).toContain(
        "has a unit file that systemd refuses",
      );
  });

  test("is asked for its status if it is an init script whose processes have ended", async () => {
    const script = (start: string, status: string) =>
      `#!/bin/sh\n. /lib/lsb/init-functions\ncase $1 in\nstart) ${start} ;;\nstop) ;;\n${status} ;;\nesac\n`;
    await server.host.write({
      "/etc/init.d/mortal": script(
        "(test -e /immortal && exec sleep infinity; sleep 0.3) & echo $! > /mortal.pid",
        "status) kill -0 $(cat /mortal.pid) || exit 3",
      ),
      "/etc/init.d/rules": script("touch /rules", "status) test -e /rules"),
      "/etc/init.d/terse": script("true", "*) exit 3"),
    });
    await server.sh("chmod +x /etc/init.d/{mortal,rules,terse}");
    const policy = "service { ['mortal', 'rules', 'terse']: min_uptime => '1s' }";
    expect((await server.apply(policy)).failed).toEqual(["start service mortal"]);
    await server.sh("touch /immortal");
    expect(await server.converge(policy)).toEqual(["start service mortal"]);
    await server.sh("kill -0 $(cat /mortal.pid)");
  });

  test.each([
    ["exits", "no"],
    ["loops", "always"],
  ])("fails if its package has started it, and it then %s", async (ending, restart) => {
    const name = `packaged-${ending}`;
    const files = {
      [`usr/lib/systemd/system/${name}.service`]: `[Unit]\nStartLimitIntervalSec=0
[Service]\nExecStart=sh -c 'sleep 1.7; exit 1'\nRestart=${restart}\nRestartSec=0`,
    };
    await forgetPackages(server);
    await offerRepository(
      server.host,
      await tinyRepository([{ name, files, postinst: `systemctl start ${name}` }]),
    );
    const run = await server.apply(`package { '${name}': } service { '${name}': }`);
    expect([run.changed, run.failed]).toEqual([[`install package ${name}`], [`start service ${name}`]]);
    await server.sh(`systemctl stop ${name}`);
  });

  test("names in the plan the units that stop with it, or that its start stops", async () => {
    await server.host.write({
      [`${OWN}/store.service`]: SLEEPS,
      [`${OWN}/shop.service`]: `[Unit]\nRequires=store.service\n${SLEEPS}`,
      [`${OWN}/till.service`]: `[Unit]\nPartOf=shop.service\n${SLEEPS}`,
      [`${OWN}/idle.service`]: `[Unit]\nRequires=store.service\n${SLEEPS}`,
      [`${OWN}/rival.service`]: `[Unit]\nConflicts=shop.service\n${SLEEPS}`,
    });
    await server.sh("systemctl start shop till idle; systemctl stop idle");
    const stop = "service { 'store': ensure => 'stopped' }";
    expect(await server.drift(stop)).toContain("dependants: shop.service,till.service → ");
    expect(await server.drift(service("rival"))).toContain("conflicts: shop.service,till.service → ");
    await server.converge(service("rival"));
    expect(await property("till", "ActiveState")).toBe("inactive");
    expect(await server.drift(stop)).toEqual(["state: running → stopped"]);
  });

  test("shares its wait with the others of its stage", async () => {
    // Were the steps to wait one after another, the first service would find that the second has not come, and exit.
    await server.host.write({
      [`${OWN}/first.service`]:
        "[Service]\nExecStart=sh -c 'sleep 1.5; test -e /second && exec sleep infinity'",
      [`${OWN}/second.service`]: `${SLEEPS}ExecStartPre=touch /second`,
    });
    await server.converge("service { ['first', 'second']: }");
    expect(await property("first", "ActiveState")).toBe("active");
  });

  test("has not crashed when the restart of another restarts it too", async () => {
    await server.host.write({
      [`${OWN}/part.service`]: `[Unit]\nPartOf=whole.service\nAfter=whole.service\n${SLEEPS}ExecStartPre=sh -c 'echo >> /part'`,
      [`${OWN}/whole.service`]: `${SLEEPS}ExecStartPre=sh -c '[ ! -e /whole ] || sleep 1'`,
    });
    await server.sh("systemctl start whole part");
    await server.converge(`
      file { '/whole': notify => service['part', 'whole'] }
      service { 'part': min_uptime => '700ms' }
      ${service("whole")}`);
    expect(await server.sh("wc -l < /part")).toBe("3");
  });

  test.each([
    ["restart", ""],
    ["reload", "reload => true"],
  ])("is held to the same after a %s, and comes back with its configuration", async (action, more) => {
    const name = `on-${action}`;
    await server.host.write({
      [`${OWN}/${name}.service`]: `[Service]\nExecReload=kill -HUP $MAINPID\nExecStart=sh /${name}.sh`,
      [`/${name}.sh`]: `check() { grep -q good /${name} || { sleep 0.1; echo bad setting; exit 1; }; }
        trap check HUP; check; while :; do sleep 9 & wait; done`,
    });
    const policy = (content: string, wait: string) => `
      file { '/${name}': content => '${content}', notify => service['${name}'] }
      service { '${name}': min_uptime => '${wait}', ${more} }`;
    await server.converge(policy("good", "100ms"));
    const run = await server.apply(policy("bad", "1s"));
    expect(run.failed).toEqual([`${action} service ${name}`]);
    expect(run.problems).toContain("bad setting");
    expect(stepOf(run, `${action} service ${name}`).changes).toBeUndefined();
    await server.converge(policy("good", "100ms"));
    expect(await property(name, "ActiveState")).toBe("active");
  });

  test.each([
    ["has hit its start limit", "limited", "RestartSec=0", "failed"],
    ["waits for its next restart", "waiting", "RestartSec=1h", "auto-restart"],
  ])("is started at once if it %s", async (_, name, setting, subState) => {
    await server.host.write({
      [`${OWN}/${name}.service`]: `[Unit]\nStartLimitIntervalSec=1h
[Service]\nExecStart=sh -c 'test -e /${name} && exec sleep infinity; exit 1'\nRestart=always\n${setting}`,
    });
    await server.sh(`systemctl start ${name}`);
    await until("it is down", async () => (await property(name, "SubState")) === subState);
    await server.converge(`file { '/${name}': before => service['${name}'] } ${service(name)}`);
    expect(await property(name, "ActiveState")).toBe("active");
  });

  test("may be a oneshot, which runs once, again when refreshed, and counts as stopped", async () => {
    const policy = (content: string) => `
      ${unit("job.service", "[Service]\nType=oneshot\nExecStart=sh -c 'cat /job.conf >> /job.log'")}
      file { '/job.conf': content => '${content}', notify => service['job'] }
      service { 'job': min_uptime => '10m' }`;
    await server.converge(policy("a"));
    await server.converge(policy("b"));
    expect(await server.plan("service { 'job': ensure => 'stopped' }")).toEqual([]);
    expect(await server.sh("cat /job.log")).toBe("ab");
  });

  test("is not waited for if it has no process", async () => {
    await server.converge(`
      ${unit("setup.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=true")}
      ${unit("setup.timer", "[Timer]\nOnCalendar=yearly")}
      service { ['setup', 'setup.timer']: min_uptime => '10m' }`);
    await server.sh("systemctl stop setup");
    expect(await server.drift("service { 'setup': }")).toEqual(["state: stopped → running"]);
  });

  test("names what is wrong with a unit that is missing, masked or a template", async () => {
    await server.host.write({ [`${PACKAGED}/hidden.service`]: AT_BOOT });
    await server.sh(`ln -s hidden.service ${PACKAGED}/veiled.service; systemctl mask hidden`);
    const { problems } = await server.apply(
      "service { ['ghost', 'getty@']: } service { 'hidden': enable => true }",
    );
    expect(problems).toContain("ghost.service does not exist");
    expect(problems).toContain("hidden.service is masked, and stays so");
    expect(
      (await server.apply("service { 'veiled': ensure => 'stopped', enable => true }")).problems,
    ).toContain("is masked");
    expect(problems).toContain("name an instance, such as 'getty@main'");
    expect(await server.plan("service { 'hidden': ensure => 'stopped', enable => false }")).toEqual([]);
    expect(await property("hidden", "LoadState")).toBe("masked");
  });
});

describeOnSystemd("units and their links", () => {
  const server = sharedServer(() => recordCalls(server, "systemctl"), { init: "systemd" });
  const { property, links } = machineOf(server);
  const enable = (name: string, wanted = true) =>
    server.converge(`service { '${name}': ensure => 'stopped', enable => ${wanted} }`);

  describe("enable", () => {
    test("acts on the unit behind an alias, which has no link while that is disabled", async () => {
      await server.host.write({ [`${PACKAGED}/real.service`]: `${AT_BOOT}Alias=other.service` });
      await server.converge(service("other", "enable => true"));
      expect(await links("real.service")).toBe("multi-user.target.wants/real.service other.service");
      await server.sh(`rm ${OWN}/multi-user.target.wants/real.service`);
      await server.converge(service("other", "enable => true"));
      expect(await links("real.service")).toBe("multi-user.target.wants/real.service other.service");
      await enable("other", false);
      expect([await links("real.service"), await property("real", "ActiveState")]).toEqual(["", "inactive"]);
    });

    test("acts on the Also= of an indirect unit, and the plan shows what disabling takes", async () => {
      await server.host.write({
        [`${PACKAGED}/lazy.service`]: `${SLEEPS}[Install]\nAlso=lazy.socket`,
        [`${PACKAGED}/lazy.socket`]: "[Socket]\nListenStream=/run/lazy\n[Install]\nWantedBy=sockets.target",
      });
      await enable("lazy");
      expect(await links("lazy.*")).toBe("sockets.target.wants/lazy.socket");
      expect(await server.drift("service { 'lazy': ensure => 'stopped', enable => false }")).toContain(
        "links: sockets.target.wants/lazy.socket → ",
      );
      await enable("lazy", false);
      expect(await links("lazy.*")).toBe("");
    });

    test("keeps the link that is a linked unit's file", async () => {
      await server.host.write({ "/opt/linked.service": AT_BOOT });
      await server.sh("systemctl link /opt/linked.service");
      await enable("linked");
      expect(await links("linked.service")).toBe("linked.service multi-user.target.wants/linked.service");
      await enable("linked", false);
      expect(await links("linked.service")).toBe("linked.service");
    });

    test("acts on one instance of a template, whatever is escaped in its name", async () => {
      await server.host.write({
        [`${PACKAGED}/many@.service`]: `${AT_BOOT}Alias=each@.service`,
        [`${OWN}/many@a\\x2db.service.d/nice.conf`]: "[Service]\nNice=1",
      });
      await server.converge(service("many@a\\x2db", "enable => true") + service("many@c", "enable => true"));
      await enable("many@a\\x2db", false);
      expect(await links("many@.service")).toBe("each@c.service multi-user.target.wants/many@c.service");
    });

    test("acts on an init script that systemd runs", async () => {
      await server.host.write({
        "/etc/init.d/old":
          "#!/bin/sh\n### BEGIN INIT INFO\n# Provides: old\n# Default-Start: 2 3 4 5\n# Default-Stop: 0 1 6\n### END INIT INFO\n",
      });
      await server.sh("chmod +x /etc/init.d/old");
      await server.converge(service("old", "enable => true"));
      expect(await server.sh("ls /etc/rc2.d | grep old$")).toMatch(/^S/);
      await enable("old", false);
      expect(await server.sh("ls /etc/rc2.d | grep old$")).toMatch(/^K/);
    });

    test("follows a changed WantedBy=, and keeps a link that was made by hand", async () => {
      const policy = (targets: string) =>
        `${unit("moved.service", `${SLEEPS}[Install]\nWantedBy=${targets}`)}
        service { 'moved': ensure => 'stopped', enable => true }`;
      await server.host.write({ [`${OWN}/moved.service`]: AT_BOOT });
      await server.sh("systemctl enable moved");
      await server.converge(policy("graphical.target timers.target"));
      expect(await links("moved.service")).toBe(
        "graphical.target.wants/moved.service timers.target.wants/moved.service",
      );
      await server.sh("systemctl add-wants rescue.target moved");
      await server.converge(policy("timers.target"));
      expect(await links("moved.service")).toBe(
        "rescue.target.wants/moved.service timers.target.wants/moved.service",
      );
    });
  });

  test("a service restarts with the definition that file has written or removed", async () => {
    await server.host.write({ [`${PACKAGED}/nice.service`]: SLEEPS });
    await server.sh("systemctl start nice");
    const niceAfter = async (path: string, wanted: string) => {
      await server.converge(
        `file { '${OWN}/${path}': ${wanted}, notify => service['nice'] } ${service("nice")}`,
      );
      return server.sh(`cut -d ' ' -f 19 /proc/${await property("nice", "MainPID")}/stat`);
    };
    const dropIn = "nice.service.d/a.conf";
    expect(await niceAfter(dropIn, 'content => "[Service]\\nNice=1", parents => true')).toBe("1");
    expect(await niceAfter(dropIn, "ensure => 'absent'")).toBe("0");
    expect(await niceAfter("nice.service", `content => ${literal(`${SLEEPS}Nice=2`)}`)).toBe("2");
    expect(await niceAfter("nice.service", `content => ${literal(`${SLEEPS}Nice=3`)}`)).toBe("3");

    const pid = await property("nice", "MainPID");
    await server.converge(`${service("nice")} file { '${OWN}/${dropIn}': content => "[Service]\\nNice=4" }`);
    expect([await property("nice", "Nice"), await property("nice", "MainPID")]).toEqual(["4", pid]);

    await server.sh(`touch -d tomorrow ${OWN}/${dropIn}`);
    expect(await server.plan(service("nice"))).toEqual([]);
  });

  describe("systemd_unit absent", () => {
    const absent = (name: string) => `systemd_unit { '${name}': ensure => 'absent' }`;

    test("stops and unlinks the instances of a template, and the plan names what stops with them", async () => {
      await server.host.write({
        [`${OWN}/pool@.service`]: `${AT_BOOT}Alias=pond@.service`,
        [`${OWN}/pool@own.service`]: AT_BOOT,
        [`${OWN}/client.service`]: `[Unit]\nRequires=pool@1.service\n${SLEEPS}`,
      });
      await server.sh("systemctl enable --now pool@1 pool@2 pool@own; systemctl start client");
      expect(await server.drift(absent("pool@.service"))).toContain(
        "units: pool@1.service,pool@2.service,client.service → ",
      );
      await server.converge(absent("pool@.service"));
      expect(await links("po*")).toBe("multi-user.target.wants/pool@own.service");
      expect(await server.sh("systemctl list-units --plain --no-legend 'pool@*' | cut -d ' ' -f 1")).toBe(
        "pool@own.service",
      );
    });

    test("clears up after a file that is gone already, and after a unit that has failed", async () => {
      await server.host.write({
        [`${OWN}/orphan.service`]: AT_BOOT,
        [`${OWN}/broken.service`]: "[Service]\nType=exec\nExecStart=/nope",
      });
      await server.sh(
        `systemctl enable --now orphan; rm ${OWN}/orphan.service; systemctl daemon-reload; systemctl start broken || true`,
      );
      const pid = await property("orphan", "MainPID");
      await server.converge(absent("orphan.service") + absent("broken.service"));
      expect([await server.exists(`/proc/${pid}`), await links("orphan.service")]).toEqual([false, ""]);
      expect(await property("broken", "ActiveState")).toBe("inactive");
    });

    test("leaves a unit running and enabled if it only overrode a packaged one, or was an alias", async () => {
      await server.host.write({ [`${PACKAGED}/kept.service`]: AT_BOOT, [`${OWN}/kept.service`]: AT_BOOT });
      await server.sh(`ln -s ${PACKAGED}/kept.service ${OWN}/nickname.service; systemctl enable --now kept`);
      const pid = await property("kept", "MainPID");
      await server.converge(absent("kept.service") + absent("nickname.service"));
      expect(await server.sh(`readlink -e ${OWN}/multi-user.target.wants/kept.service`)).toMatch(
        /lib\/systemd/,
      );
      expect(await property("kept", "MainPID")).toBe(pid);
    });

    test("does not stop what is in a slice", async () => {
      await server.host.write({ [`${OWN}/batch.slice`]: "[Slice]\nTasksMax=50" });
      await server.sh("systemd-run --slice=batch --unit=sliced sleep infinity");
      await server.converge(absent("batch.slice"));
      expect(await property("sliced", "ActiveState")).toBe("active");
    });
  });

  test("a converged run starts one process for a service, and none for a unit", async () => {
    const policy = `${unit("calm.service", AT_BOOT)} ${service("calm", "enable => true")}
      systemd_unit { 'never.service': ensure => 'absent' }`;
    // The services that earlier tests left behind would be looked at too.
    await server.sh("rm -rf /var/lib/mosa");
    await server.converge(policy);
    await takeCalls(server);
    await server.apply(policy);
    expect(await takeCalls(server)).toEqual([expect.stringMatching(/^systemctl show .* calm.service$/)]);
  });
});
