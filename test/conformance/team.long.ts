import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnSystemd } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "../types/server.ts";

const PACKAGES = ["nginx", "nginx-common", "sudo", "less", "openssh-server"];

describeOnSystemd(
  "the team's example",
  () => {
    const server = sharedServer(
      async () => {
        await offerRepository(server.host, await downloadedRepository(PACKAGES));
        await server.sh(`cp -r ${ROOT}docs/examples/team /policy; ssh-keygen -A`);
      },
      { init: "systemd" },
    );
    const converge = async (name: string) => {
      await server.host.write({ "/node.json": JSON.stringify({ name, chef_environment: "prod" }) });
      await server.convergePolicy("/policy", { MOSA_CONFIG: "/node.json" });
    };
    const status = (site: string) =>
      server.sh(`curl -so /dev/null -w '%{http_code}' -H 'Host: ${site}' 127.0.0.1 || true`);
    const shellOf = (login: string) => server.sh(`getent passwd ${login} | cut -d : -f 3,7`);

    test("makes a web server, and then a bastion of the same host", async () => {
      await converge("web-1");
      await server.sh("echo hello > /var/www/www.example.com/index.html");
      expect([await status("www.example.com"), await status("shop.example.com")]).toEqual(["200", "502"]);
      expect(await shellOf("ops")).toBe("2001:/bin/bash");
      expect(await server.sh("sshd -T | grep allowtcpforwarding")).toBe("allowtcpforwarding no");

      await converge("bastion-1");
      await until("nginx is gone", async () => (await status("www.example.com")) === "000");
      expect(await shellOf("ops")).toBe("2001:/bin/sh");
      expect(await server.sh("sshd -T | grep allowtcpforwarding")).toBe("allowtcpforwarding yes");
    });
  },
  ["curl", "ssh-keygen"],
);
