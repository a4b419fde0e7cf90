import type { Row } from "../row.ts";

const LIVE = "/proc/sys/net/ipv4/ip_default_ttl";
const FILE = "/etc/sysctl.d/zz-mosa-net.ipv4.ip_default_ttl.conf";

export const rows: Row[] = [
  {
    type: "sysctl",
    name: "net.ipv4.ip_default_ttl",
    arguments: { value: "99" },
    inspect: { live: `cat ${LIVE}`, kept: `cat ${FILE}`, mode: `stat -c %a ${FILE}` },
    state: { live: "99", kept: "net.ipv4.ip_default_ttl = 99", mode: "644" },
    touches: [FILE],
    changes: {
      value: { arguments: { value: "77" }, state: { live: "77", kept: "net.ipv4.ip_default_ttl = 77" } },
    },
    damage: {
      "a change in the kernel": `echo 64 > ${LIVE}`,
      "an edit of its file": `echo 'net.ipv4.ip_default_ttl = 1' > ${FILE}`,
      "the loss of its file": `rm ${FILE}`,
    },
    failure: { obstruct: `echo 64 > ${LIVE}; mkdir -p ${FILE}/full`, clear: `rm -r ${FILE}` },
    removal: { arguments: { ensure: "'absent'", value: undefined }, state: { kept: "", mode: "" } },
  },
];
