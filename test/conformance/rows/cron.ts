import { provideCron } from "../daemons.ts";
import type { Row } from "../row.ts";

const FILE = "/etc/cron.d/report";

export const rows: Row[] = [
  {
    type: "cron",
    async prepare(server) {
      await provideCron(server);
      await server.sh(
        "useradd clerk; echo '0 23 * * * root echo ran > /run/fired/other' > /etc/cron.d/other",
      );
    },
    name: "report",
    arguments: {
      command: "'echo $(id -un) $WORD 100% > /run/fired/report'",
      schedule: "'0 22-2 * * fri-sun'",
      user: "'clerk'",
      env: "{ 'WORD' => 'one' }",
    },
    inspect: { saturday: "cron-at '2026-01-03 23:00'", mode: `stat -c '%U %a' ${FILE}` },
    state: { saturday: "other:ran\nreport:clerk one 100%", mode: "root 644" },
    // Unlinking a file changes the count of links under its other name.
    touches: [FILE, "/etc/report.saved"],
    changes: {
      command: {
        arguments: { command: "'echo new > /run/fired/report'" },
        state: { saturday: "other:ran\nreport:new" },
      },
      schedule: { arguments: { schedule: "'0 22-2 * * mon'" }, state: { saturday: "other:ran" } },
      user: { arguments: { user: "'root'" }, state: { saturday: "other:ran\nreport:root one 100%" } },
      env: {
        arguments: { env: "{ 'WORD' => 'two' }" },
        state: { saturday: "other:ran\nreport:clerk two 100%" },
      },
    },
    damage: {
      "the loss of its file": `rm ${FILE}`,
      "the loss of its last line break": `truncate --size=-1 ${FILE}`,
      "a mode that lets a group write": `chmod 664 ${FILE}`,
      "another owner": `chown clerk ${FILE}`,
      "a hard link to its file": `ln ${FILE} /etc/report.saved`,
    },
    failure: { obstruct: "userdel clerk", clear: "useradd clerk" },
    removal: { arguments: { ensure: "'absent'" }, state: { saturday: "other:ran", mode: "" } },
  },
];
