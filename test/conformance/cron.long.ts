import { afterEach, expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { literal, sharedServer } from "../types/server.ts";
import { provideCron } from "./daemons.ts";

describeOnHosts(
  "cron on a host",
  () => {
    const server = sharedServer(provideCron);
    afterEach(() => server.sh("rm -f /etc/cron.d/*"));

    test("a range that wraps around fires on both sides of its turn, and not between", async () => {
      const schedules = {
        minutes: "55-5 12 * * *",
        hours: "0 7,22-2 * * *",
        days: "0 9 30-2 * *",
        months: "0 10 * Nov-feb *",
        weekend: "0 11 * * fri-sun",
        sevens: "0 11 * * 7-1",
      };
      const jobs = Object.entries(schedules).map(
        ([name, schedule]) =>
          `cron { '${name}': schedule => '${schedule}', command => 'echo > /run/fired/${name}' }`,
      );
      await server.converge(jobs.join("\n"));
      // 1 January 2026 is a Thursday.
      const expected = {
        "01-01 12:58": "minutes:",
        "01-01 12:05": "minutes:",
        "01-01 12:06": "",
        "01-01 23:00": "hours:",
        "01-01 00:00": "hours:",
        "01-01 03:00": "",
        "01-31 09:00": "days:",
        "01-02 09:00": "days:",
        "01-03 09:00": "",
        "12-15 10:00": "months:",
        "02-15 10:00": "months:",
        "03-15 10:00": "",
        "01-01 11:00": "",
        "01-02 11:00": "weekend:",
        "01-04 11:00": "sevens:\nweekend:",
        "01-05 11:00": "sevens:",
      };
      const fired = {};
      for (const time of Object.keys(expected)) fired[time] = await server.sh(`cron-at '2026-${time}'`);
      expect(fired).toEqual(expected);
    });

    test("the longest command and variable that are accepted reach the job, as does any value", async () => {
      const longest = "echo whole > /run/fired/command #".padEnd(998 - 2 * 400, "x") + "я".repeat(400);
      const job = (name, command, env = "") =>
        `cron { '${name}': schedule => '@daily', command => ${literal(command)}, env => { ${env} } }\n`;
      await server.converge(
        job("command", longest) +
          job("long", "printf %s $A | wc -c > /run/fired/long", `'A' => '${"я".repeat(497)}'`) +
          job(
            "odd",
            'echo "[$A][$B][$LOGNAME]" > /run/fired/odd',
            `'A' => ' 5% ', 'B' => "'b'", 'LOGNAME' => 'other'`,
          ) +
          job("path", "echo $PATH \\\n> /run/fired/path", "'PATH' => '/opt/bin'"),
      );
      expect((await server.sh("cron-at '2026-01-02 00:00'")).split("\n")).toEqual([
        "command:whole",
        "long:994",
        "odd:[ 5% ]['b'][other]",
        "path:/opt/bin",
      ]);
    });

    test("a job fails for as long as its user is missing", async () => {
      const job = "cron { 'job': schedule => '@daily', command => 'true', user => 'clerk' }";
      expect((await server.apply(job)).problems).toContain("no such user");
      expect(await server.exists("/etc/cron.d/job")).toBe(false);
      expect(await server.converge(`${job} user { 'clerk': }`)).toEqual([
        "set up user clerk",
        "file /etc/cron.d/job",
      ]);
      expect(await server.plan(job)).toEqual([]);
      await server.sh("userdel clerk");
      expect((await server.apply(job)).problems).toContain("no such user");
    });
  },
  ["apt-get"],
);
