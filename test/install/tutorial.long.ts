import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts, privateLan, type ThrowawayHost, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

const SHELL = { cwd: "/root", env: { npm_config_prefix: "/usr/local", npm_config_offline: "true" } };

/** Each block of commands, with the block of output that follows it at once, if one does. */
function stepsOf(page: string) {
  const blocks = page.matchAll(/^```sh\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm);
  return [...blocks].map(([, commands, output = ""]) => ({
    commands: commands!,
    expected: patternOf(output),
  }));
}

/** The lines must come in this order. `…` and `ROLLOUT` stand for anything. */
function patternOf(output: string) {
  const literal = output.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/^…\n/gm, "");
  return new RegExp(literal.replace(/…|ROLLOUT/g, ".*").replaceAll("\n", "\\n[^]*?"));
}

async function bareMachines() {
  const lan = await privateLan();
  const repository = await downloadedRepository(["nginx", "nginx-common", "haproxy"]);
  const names = ["control", "lb-1", "app-1", "app-2"];
  const hosts = await Promise.all(names.map((name) => throwawayHost({ name, lan })));
  const addresses = hosts.map(({ address }, index) => `${address} ${names[index]}\n`).join("");
  for (const host of hosts) {
    await offerRepository(host, repository);
    await host.write({ "/etc/hosts": `127.0.0.1 localhost\n${addresses}` });
  }
  // As `npm pack` lays it out. That would also build, under the feet of other tests.
  await hosts[0]!.sh(`tar -czf /root/mosa-0.tgz --transform 's,^,package/,' dist docs package.json`, {
    cwd: ROOT,
  });
  return hosts;
}

async function leaveRunning(host: ThrowawayHost, commands: string) {
  host.spawn(["bash", "-c", `exec > server.log 2>&1; ${commands}`], SHELL);
  await until("the server listens", () => host.sh("grep listening /root/server.log"));
}

describeOnHosts(
  "the tutorial",
  () => {
    test("works as written, from bare machines to a rollback", async () => {
      const [control, ...nodes] = await bareMachines();
      let rollout = "";
      for (const { commands, expected } of stepsOf(readFileSync(`${ROOT}docs/tutorial.md`, "utf8"))) {
        if (commands.startsWith("mosa server")) {
          await leaveRunning(control!, commands);
          continue;
        }
        const type = () =>
          control!.run(["bash", "-ec", `exec 2>&1; ${commands.replace("ROLLOUT", rollout)}`], SHELL);
        if (commands.startsWith("curl"))
          await until(commands, async () => expected.test((await type()).stdout));
        else {
          const { code, stdout } = await type();
          expect(stdout).toMatch(expected);
          expect(stdout).not.toContain("(skipped)");
          expect(code, stdout).toBe(stdout.includes("The rollout is halted.") ? 1 : 0);
          rollout = /Rollout (\w+) has started/.exec(stdout)?.[1] ?? rollout;
          const line = /^MOSA_JOIN_TOKEN=.*/m.exec(stdout)?.[0];
          if (line) await Promise.all(nodes.map((node) => node.sh(line)));
        }
      }
    }, 400_000);
  },
  ["apt-get", "curl", "npm", "redis-server"],
);
