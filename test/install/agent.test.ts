import { afterAll, beforeAll, expect, test } from "vitest";
import { MOSA, ROOT } from "../support/cli.ts";
import { describeOnHosts, Lan, outputOf, ThrowawayHost, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

/** Makes a certificate that names authority.crt as its issuer, but is signed with another key. */
const MISSIGN = `
  openssl ecparam -genkey -name prime256v1 -out key.pem
  openssl x509 -in authority.crt -signkey key.pem -out lookalike.crt
  openssl req -new -key key.pem -subj /CN=control | openssl x509 -req -CA lookalike.crt -CAkey key.pem > chain.pem
  cat authority.crt >> chain.pem`;

const MISSIGNED_SERVER = `
  const credentials = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("chain.pem") };
  https.createServer(credentials, (_, reply) => reply.end("touch /ran")).listen(8470, "127.0.0.1")`;

describeOnHosts(
  "the install line",
  () => {
    let lan: Lan;
    let control: ThrowawayHost;
    let line: string;
    let url: string;
    const mosa = async (...args: string[]) => outputOf(await control.mosa(args), args.join(" "));
    const remainsOn = (host: ThrowawayHost) =>
      host.sh("ls -d /usr/local/*/mosa* /etc/mosa /var/lib/mosa/credential 2> /dev/null || true");

    beforeAll(async () => {
      lan = await Lan.start();
      control = await ThrowawayHost.start({ name: "control", lan });
      url = `https://${control.address}:8470`;
      control.spawn(["sh", "-c", 'exec node "$0" server --data /data --listen 0.0.0.0:8470 2> /log', MOSA]);
      await until("the server listens", () => control.sh("grep listening /log"));
      await mosa("login", "--token-file", "/data/admin.token");
      line = (
        await mosa("token", "create", "--role", "join", "--node", "web-*", "--url", url, "--install-line")
      ).trim();
    });
    afterAll(() => Promise.all([control.stop(), lan.stop()]));

    test("enrols under a name that the token allows, keeps no token, and upgrades when run again", async () => {
      const host = await throwawayHost({ name: "other", lan });
      expect(await host.run(["sh", "-c", line])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("web-*"),
      });
      expect(await remainsOn(host)).toBe("");

      expect(await host.sh(`${line} --name web-1`)).toContain("The agent is connected");
      expect(JSON.parse(await mosa("node", "list", "--json"))).toMatchObject([
        { name: "web-1", connected: true },
      ]);
      const token = /mosa_\w+/.exec(line)![0];
      expect(
        (
          await host.run([
            "sh",
            "-c",
            `grep -rl ${token.slice(0, 30)}[${token[30]}] /etc/mosa /var/lib/mosa /proc/[0-9]*/environ`,
          ])
        ).stdout,
      ).toBe("");

      const first = await host.read("/run/mosa-agent.pid");
      await host.sh(
        "echo MOSA_DRAIN=1m >> /etc/mosa/agent.env; echo old > /usr/local/lib/mosa/mosa-agent.mjs",
      );
      await host.sh(line);
      expect(await host.read("/run/mosa-agent.pid")).not.toBe(first);
      expect(await host.read("/etc/mosa/agent.env")).toBe(
        `MOSA_SERVER=${url}\nMOSA_NAME=web-1\nMOSA_DRAIN=1m\n`,
      );
      expect(
        await host.sh("mosa-agent --version; service mosa-agent stop; service mosa-agent status || echo $?"),
      ).toMatch(/^[\d.]+\n3\n$/);
    });

    test("runs nothing from a server that the token does not name, and says why it stops", async () => {
      const host = await throwawayHost({ name: "web-2", lan });
      const failures = {
        "is not the one that the token names": line.replace(/_[0-9a-f]{64}/, `_${"0".repeat(64)}`),
        ECONNREFUSED: line.replace(":8470", ":1"),
        "Run this as root": `setpriv --reuid=65534 env ${line}`,
        "--name NAME": `${line} --nmae x`,
        "is not the agent that belongs to this script": `sed 's/= "[0-9a-f]\\{64\\}/= "0/' ${ROOT}dist/agent/install.sh | sh -s ${url}`,
      };
      for (const [cause, command] of Object.entries(failures)) {
        const { code, stderr } = await host.run(["sh", "-c", command]);
        expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^error: .*${cause}.*\n$`))]);
      }
      expect(await remainsOn(host)).toBe("");
    });

    test("like the agent, refuses a certificate that names the authority but was not signed by it", async () => {
      const host = await throwawayHost({ name: "web-5" });
      const local = "https://127.0.0.1:8470";
      await host.write({
        "/authority.crt": await control.read("/data/authority.crt"),
        "/join.token": /mosa_\w+/.exec(line)![0],
      });
      await host.sh(MISSIGN);
      host.spawn(["node", "-e", MISSIGNED_SERVER]);
      await until("it listens", () => host.sh("ss --listening --tcp --numeric | grep :8470"));

      const installing = await host.run(["sh", "-c", line.replace(url, local)]);
      expect(await host.read("/ran")).toBeUndefined();
      expect(installing.stderr).toContain("is not the one that the token names");
      const enrolling = await host.mosa([
        "agent",
        "--enrol-only",
        "--server",
        local,
        "--join-token-file",
        "/join.token",
      ]);
      expect(enrolling.stderr).toContain("its certificate is not from the authority");
    });

    test("also works from a controller without TLS, whose tokens carry no fingerprint", async () => {
      const plain =
        "controller --data /plain --redis unix:///data/redis/redis.sock --plain-http --listen 0.0.0.0:80";
      control.spawn(["sh", "-c", `exec node "$0" ${plain} 2> /plain.log`, MOSA]);
      await until("it listens", () => control.sh("grep listening /plain.log"));
      const env = { MOSA_URL: "http://127.0.0.1", MOSA_TOKEN: await control.read("/data/admin.token") };
      const create = ["token", "create", "--role", "join", "--url", `http://${control.address}`, "--json"];
      const { installLine } = JSON.parse((await control.mosa(create, { env })).stdout);
      const host = await throwawayHost({ name: "plain-1", lan });
      expect(await host.sh(`${installLine} --no-start`)).toBe(
        `plain-1 is enrolled at http://${control.address}.\n`,
      );
    });

    test("leaves the settings and the credential readable by root alone", async () => {
      const host = await throwawayHost({ name: "web-4", lan });
      await host.sh(`umask 0; ${line} --no-start`);
      expect(
        await host.sh("stat --format=%a /etc/mosa/agent.env /var/lib/mosa /var/lib/mosa/credential"),
      ).toBe("600\n700\n600\n");
    });

    test("run again with --no-start, leaves an init script's agent running and enabled", async () => {
      const host = await throwawayHost({ name: "web-5", lan });
      const state = () =>
        host.sh("ls /etc/rc2.d/*mosa-agent; grep -l 'mosa-agent[.]mjs' /proc/[0-9]*/cmdline");
      await host.sh(line);
      const before = await state();
      await host.sh(`${line} --no-start`);
      expect(await state()).toBe(before);
    });

    test("enables a systemd unit, which is valid like those of the servers", async () => {
      const host = await throwawayHost({ name: "web-3", lan });
      await host.sh(`${line} --no-start`);
      expect(await host.sh("systemctl is-enabled mosa-agent")).toBe("enabled\n");
      await host.sh(`cp ${ROOT}infra/systemd/mosa-{server,controller,worker@}.service /etc/systemd/system`);
      const units = ["agent", "server", "controller", "worker@1"].map((name) => `mosa-${name}.service`);
      expect(await host.run(["systemd-analyze", "verify", ...units])).toEqual({
        code: 0,
        stdout: "",
        stderr: "",
      });
    });
  },
  ["openssl", "redis-server", "systemd-analyze"],
);
