import { downloadedRepository } from "../support/debian-packages.ts";
import { until } from "../support/until.ts";
import type { Server } from "../types/server.ts";

/** Without pam_systemd, whose processes would outlive a session and keep its user from being changed. */
const PAM = "auth required pam_unix.so\naccount required pam_unix.so\nsession required pam_unix.so\n";

/** Unpacking is much quicker than installing, and starts nothing. */
async function unpack(server: Server, packages: string[]) {
  await server.host.write({ "/etc/pam.d/sshd": PAM, "/etc/pam.d/cron": PAM });
  await server.sh(
    `for file in ${await downloadedRepository(packages)}/*.deb; do dpkg-deb --extract $file /opt/daemons; done`,
  );
}

/** Starts sshd on the host's loopback. `ssh-as USER [KEY]` then prints `in` or `refused`. */
export async function startSshd(server: Server) {
  await unpack(server, ["openssh-server"]);
  await server.host.write({
    "/etc/ssh/sshd_config":
      "Include /etc/ssh/sshd_config.d/*.conf\nListenAddress 127.0.0.1\nHostKey /opt/keys/host\nUsePAM yes\n",
    "/usr/local/bin/ssh-as": `#!/bin/sh
      ssh -F none -i /opt/keys/\${2:-laptop} -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \\
        -o KexAlgorithms=curve25519-sha256 -o LogLevel=quiet "$1@127.0.0.1" echo in 2> /dev/null || echo refused`,
  });
  await server.sh(`chmod +x /usr/local/bin/ssh-as; useradd --system sshd; mkdir -p /opt/keys /run/sshd /etc/ssh/sshd_config.d
    for key in host laptop phone; do ssh-keygen -q -t ed25519 -N '' -C $key -f /opt/keys/$key; done
    LD_LIBRARY_PATH=$(echo /opt/daemons/usr/lib/*-linux-gnu) /opt/daemons/usr/sbin/sshd`);
  await until("sshd listens", () => server.sh("ss -Hltn sport = 22"));
  // The policy reads the public keys, so that a row can name them before they exist.
  await server.sh("mkdir -p /policy; cp /opt/keys/{laptop,phone}.pub /policy");
}

/** A public key of `startSshd`, as a manifest writes it. */
export const publicKey = (name: "laptop" | "phone") => `to_string(source('${name}.pub'))`;

/** cron's clock stands still, and its own jobs move it: so no minute is missed, however slow the machine is. */
const CRON_AT = `#!/bin/bash
  at() { date -d "@$(($(date -d "$1" +%s) + $2))" "+$3"; }
  move() { echo "echo '$(at "$1" $2 '%F %T') x100' > /run/clock.new; mv /run/clock.new /run/clock"; }
  rm -rf /run/fired /run/crond.reboot; mkdir -m 777 /run/fired
  eval "$(move "$1" -1)"
  cat > /etc/crontab << END
@reboot root $(move "$1" 59)
$(at "$1" 0 '%M %H') * * * root $(move "$1" 119)
$(at "$1" 60 '%M %H') * * * root kill \\$(cat /run/crond.pid)
END
  # Each job holds the pipe open until it ends.
  timeout 60 env LD_PRELOAD=$(echo /opt/daemons/usr/lib/*/faketime/libfaketime.so.1) FAKETIME_NO_CACHE=1 \\
    FAKETIME_TIMESTAMP_FILE=/run/clock /opt/daemons/usr/sbin/cron -f 9>&1 | cat
  cd /run/fired; grep -r '' | sort`;

/** `cron-at TIME` then runs the real cron at that minute and the next, and prints what jobs wrote in /run/fired. */
export async function provideCron(server: Server) {
  await unpack(server, ["cron", "libfaketime"]);
  await server.host.write({ "/usr/local/bin/cron-at": CRON_AT });
  await server.sh(`chmod +x /usr/local/bin/cron-at; rm -rf /etc/cron.d; mkdir -p /etc/cron.d /var/spool/cron/crontabs
    touch /etc/crontab`);
}
