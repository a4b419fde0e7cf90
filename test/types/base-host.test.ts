import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "./server.ts";

describeOnHosts(
  "the base host example",
  () => {
    const server = sharedServer();

    test("lets an administrator in by key, until the key is taken off the list", async () => {
      await offerRepository(server.host, await downloadedRepository(["openssh-server", "sudo", "cron"]));
      await server.sh(`cp -r ${ROOT}docs/examples/base-host /policy`);
      const listKey = async (name) => {
        const key = await server.sh(`ssh-keygen -q -t ed25519 -N '' -f /root/${name}; cat /root/${name}.pub`);
        await server.host.write({ "/policy/admins.yaml": `ops:\n  keys:\n    - ${key}\n` });
      };
      const logIn = (name) =>
        server.sh(
          `ssh -F /dev/null -i /root/${name} -o BatchMode=yes -o StrictHostKeyChecking=accept-new ops@127.0.0.1 sudo whoami`,
        );

      expect((await server.host.mosa(["plan", "/policy"])).stderr).toContain("would lock you out");
      await listKey("old");
      await server.convergePolicy("/policy");
      expect(await until("sshd is back from its reload", () => logIn("old"))).toBe("root");
      expect(await server.sh("sshd -T")).toContain("passwordauthentication no");
      expect(await server.sh("cat /proc/sys/net/ipv4/conf/all/send_redirects")).toBe("0");

      await listKey("new");
      expect(await server.convergePolicy("/policy")).toEqual(["set the SSH keys of ops"]);
      expect(await logIn("new")).toBe("root");
      await expect(logIn("old")).rejects.toThrow("Permission denied (publickey)");
    });
  },
  ["apt-get", "ssh"],
);
