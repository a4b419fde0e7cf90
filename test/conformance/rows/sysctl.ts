import type { Row } from "../row.ts";

const LIVE = "/proc/sys/net/ipv4/ip_default_ttl";
const FILE = "/etc/sysctl.d/zz-mosa-net.ipv4.ip_default_ttl.conf";
/** What a boot would set, in a network namespace of its own. */
const BOOTED = `unshare --net sh -c '/lib/systemd/systemd-sysctl --prefix=/net/ipv4/ip_default_ttl; cat ${LIVE}'`;

export const rows: Row[] = [
  {
    type: "sysctl",
    prepare: (server) => server.sh("echo 'net.ipv4.ip_default_ttl = 50' > /etc/sysctl.d/99-other.conf"),
    name: "net.ipv4.ip_default_ttl",
    arguments: { value: "99" },
    inspect: { live: `cat ${LIVE}`, kept: `cat ${FILE}`, mode: `stat -c '%U %a' ${FILE}`, booted: BOOTED },
    state: { live: "99", kept: "net.ipv4.ip_default_ttl = 99", mode: "root 644", booted: "99" },
    touches: [FILE],
    changes: {
      value: [
        {
          arguments: { value: "77" },
          state: { live: "77", kept: "net.ipv4.ip_default_ttl = 77", booted: "77" },
        },
        {
          arguments: { value: "'0x20'" },
          state: { live: "32", kept: "net.ipv4.ip_default_ttl = 32", booted: "32" },
        },
      ],
    },
    damage: {
      "a change in the kernel": `echo 64 > ${LIVE}`,
      "an edit of its file": `echo 'net.ipv4.ip_default_ttl = 1' > ${FILE}`,
      "the loss of its file": `rm ${FILE}`,
      "a mode that lets anyone write": `chmod 666 ${FILE}`,
    },
    failure: { obstruct: `echo 64 > ${LIVE}; mkdir -p ${FILE}/full`, clear: `rm -r ${FILE}` },
    removal: {
      arguments: { ensure: "'absent'", value: undefined },
      state: { kept: "", mode: "", booted: "50" },
    },
  },
];
