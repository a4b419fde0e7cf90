import { afterAll, beforeAll, expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { describeOnHosts, Lan, outputOf, ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

describeOnHosts(
  "a fleet whose machines have networks of their own",
  () => {
    let lan: Lan;
    let server: ThrowawayHost;
    let nodes: ThrowawayHost[];
    let url: string;
    let joinToken: string;

    /** Returns a function that waits for a line of its log. */
    function start(host: ThrowawayHost, args: string[]) {
      let log = "";
      host.spawn([process.execPath, MOSA, ...args]).stderr!.on("data", (text) => (log += text));
      return (text: string) =>
        until(`${args[0]} logs ${text}`, () => log.includes(text) && log).catch((error) => {
          throw new Error(log, { cause: error });
        });
    }

    async function startAgent(host: ThrowawayHost, at: string, ...flags: string[]) {
      await host.write({ "/join.token": joinToken });
      return start(host, ["agent", "--server", at, "--join-token-file", "/join.token", ...flags]);
    }

    const operate = async (args: string[], stdin?: string) =>
      outputOf(await server.mosa(args, { stdin }), args.join(" "));

    beforeAll(async () => {
      lan = await Lan.start();
      server = await ThrowawayHost.start({ name: "server", lan });
      nodes = [
        await ThrowawayHost.start({ name: "web-1", lan }),
        await ThrowawayHost.start({ name: "web-2", lan }),
      ];
      url = `https://${server.address}:8470`;
      await start(server, ["server", "--data", "/data", "--listen", "0.0.0.0:8470"])("listening");
      // As an operator who has lost the first token would.
      await server.sh("rm /data/admin.token");
      await operate(["token", "recover", "--data", "/data"]);
      await operate(["login", url, "--token-file", "/data/admin.token"]);
      joinToken = await operate(["token", "create", "--role", "join", "--node", "web-*"]);
      await Promise.all(nodes.map(async (node) => (await startAgent(node, url))('"msg":"connected"')));
    });
    afterAll(() => Promise.all([server, ...nodes, lan].map((part) => part.stop())));

    const rollOut = (...flags: string[]) =>
      server.mosa(["rollout", "start", "/policy", "--yes", "--json", ...flags]);

    test("agents enrol and converge over TLS, with secrets and with content that travels by hash", async () => {
      const large = "a line of a large file\n".repeat(10_000);
      const site =
        "node default { file { '/etc/key': content => secret('key') } file { '/etc/large': source => 'large' } }";
      await server.write({ "site.ms": site, large }, "/policy");
      await operate(["secret", "set", "key"], "over the wire");
      expect(JSON.parse((await rollOut()).stdout).state).toBe("done");
      for (const node of nodes)
        expect([await node.read("/etc/key"), await node.read("/etc/large")]).toEqual([
          "over the wire",
          large,
        ]);
    });

    test("an agent refuses a server with another certificate", async () => {
      const [impostor, node] = nodes as [ThrowawayHost, ThrowawayHost];
      const impostorLog = start(impostor, ["server", "--data", "/data", "--listen", "0.0.0.0:8470"]);
      await impostorLog("listening");
      const agentLog = await startAgent(node, `https://${impostor.address}:8470`, "--state", "/other-state");
      expect(await agentLog("its certificate is not from the authority")).not.toContain('"msg":"connected"');
      expect(await impostorLog("listening")).not.toContain("refused a caller");
    });

    test("a user who owns a managed file's directory cannot redirect the agent's write with a link", async () => {
      const node = nodes[0]!;
      await node.sh(`useradd -m app; echo precious > /etc/target
        setpriv --reuid=app --regid=app --clear-groups sh -c 'ln -s /etc/target /home/app/file; ln -s /etc /home/app/conf'`);
      const site = `node default {
        file { ['/home/app/file', '/home/app/conf/target']: content => 'planted', owner => 'app', mode => '0666' }
      }`;
      await server.write({ "/policy/site.ms": site });
      const {
        nodes: [{ run }],
      } = JSON.parse((await rollOut("--select", "name=web-1")).stdout);
      const { steps } = JSON.parse(await operate(["runs", "show", run, "--json"]));
      expect(steps.map(({ state }: { state: string }) => state)).toEqual(["changed", "failed"]);
      expect(await node.sh("cat /etc/target; stat -c '%U %a' /etc/target")).toBe("precious\nroot 644\n");
    });

    test("facts that hold shell syntax stay text in the standard types", async () => {
      const node = nodes[1]!;
      const hostile = `x'"; touch /pwned; $(touch /pwned) \`touch /pwned\` #`;
      await node.write({ "/etc/mosa/facts.d/evil.json": JSON.stringify({ evil: hostile }) });
      const site = `node default {
        $evil = $facts.evil
        file { "/srv/$evil": content => $evil, parents => true, validate => ['grep', '-qF', $evil, '%'] }
        file { '/srv/link': ensure => 'link', target => $evil, parents => true }
        line { 'evil': path => '/etc/hosts', text => $evil }
        file { '/srv/owned': owner => $evil, parents => true }
        user { 'guest': home => "/home/$evil", shell => "/bin/$evil" }
        git { '/srv/repository': repository => "/$evil" }
        exec { 'quoted': command => "printf %s \${quote($evil)} > /quoted" }
      }`;
      await server.write({ "/policy/site.ms": site });
      await operate(["run", "web-2", "--dry-run"]);
      const { stdout, stderr } = await rollOut("--select", "name=web-2");
      expect([await node.read(`/srv/${hostile}`), await node.read("/quoted")], stdout + stderr).toEqual([
        hostile,
        hostile,
      ]);
      expect(await node.read("/etc/hosts")).toContain(`${hostile}\n`);
      expect(await node.sh("readlink /srv/link")).toBe(`${hostile}\n`);
      expect(await node.read("/etc/passwd")).toContain(`:/home/${hostile}:/bin/${hostile}\n`);
      expect(await node.read("/pwned")).toBeUndefined();
    });
  },
  ["redis-server", "git"],
);
