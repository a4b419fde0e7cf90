import { execFileSync } from "node:child_process";
import { sha256 } from "../../../shared/protocol/hash.ts";
import type { Arguments, Row, State } from "../row.ts";

/** Prints the same bytes each time, on any host. */
const pack = (version) => `directory=$(mktemp -d); trap 'rm -r "$directory"' EXIT; cd "$directory"; umask 022
  mkdir -p top/bin; echo ${version} > top/bin/tool; chmod 755 top/bin/tool; ln -s bin/tool top/link
  tar --create --sort=name --mtime=@0 --owner=0 --group=0 top`;
const checksum = (version) => `'${sha256(execFileSync("sh", ["-ec", pack(version)]))}'`;
const files = (owner, top = "") =>
  [`${top}bin 755`, `${top}bin/tool 755`, `${top}link 777`].map((file) => `${file} ${owner}`).join("\n");

/** What an archive unpacked is not saved. */
const lasting = (changed: Arguments, state: State) => ({ arguments: changed, state, irreversible: state });
const second = (changed: Arguments) => lasting(changed, { version: "2" });

export const rows: Row[] = [
  {
    type: "archive",
    prepare: (server) => server.sh(`mkdir /www; (${pack(1)}) > /www/1.tar; (${pack(2)}) > /www/2.tar`),
    name: "app",
    arguments: {
      directory: "'/opt/app'",
      path: "'/www/1.tar'",
      strip: "1",
      owner: "'daemon'",
      force: "true",
    },
    inspect: {
      directory: "stat -c '%a %U' /opt/app",
      files: "find /opt/app -mindepth 1 ! -name '.mosa-archive-????????' -printf '%P %m %u\\n' | sort",
      version: "cat /opt/app/link",
      other: "cat /opt/other/link",
    },
    state: { directory: "755 daemon", files: files("daemon"), version: "1", other: "" },
    touches: ["/opt/app", "/opt/other"],
    changes: {
      directory: {
        arguments: { directory: "'/opt/other'" },
        state: { other: "1" },
        cleanUp: "rm -r /opt/other",
      },
      path: second({ path: "'/www/2.tar'" }),
      url: second({ path: undefined, url: "'file:///www/2.tar'", sha256: checksum(2) }),
      sha256: second({ path: "'/www/2.tar'", sha256: checksum(2) }),
      strip: lasting({ strip: "0" }, { files: `top 755 daemon\n${files("daemon", "top/")}`, version: "" }),
      owner: lasting({ owner: "'nobody'" }, { directory: "755 nobody", files: files("nobody") }),
    },
    withoutEffect: {
      headers: "test/types/fetch.test.ts",
      force: "test/conformance/archive.long.ts",
      ignore: "test/conformance/archive.long.ts",
      timeout: "test/conformance/fetch-timeout.long.ts",
    },
    damage: {
      "an edit of the same size": "echo 9 > /opt/app/bin/tool",
      "a change of mode": "chmod 600 /opt/app/bin/tool",
      "a change of owner": "chown -R root /opt/app",
      "a link that leads elsewhere": "ln -sf /etc/hosts /opt/app/link",
      "the loss of a subdirectory": "rm -r /opt/app/bin",
      "the loss of its directory": "rm -r /opt/app",
    },
    failure: {
      obstruct: "mv /www/1.tar /www/whole; head -c 1537 /www/whole > /www/1.tar",
      clear: "mv /www/whole /www/1.tar",
    },
    removal: lasting({ ensure: "'absent'" }, { directory: "", files: "", version: "" }),
  },
];
