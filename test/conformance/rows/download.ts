import { sha256 } from "../../../shared/protocol/hash.ts";
import type { Row } from "../row.ts";

const TOOL = "/opt/bin/tool";
const source = (version) => ({ url: `'file:///www/${version}'`, sha256: `'${sha256(version)}'` });
const second = { arguments: source("two"), state: { content: "two" } };

export const rows: Row[] = [
  {
    type: "download",
    prepare: (server) => server.sh("mkdir /www; printf one > /www/one; printf two > /www/two"),
    name: TOOL,
    arguments: { ...source("one"), mode: "'0750'", owner: "'daemon'", group: "'daemon'", parents: "true" },
    inspect: {
      content: `cat ${TOOL}`,
      attributes: `stat -c '%a %U %G' ${TOOL}`,
      parent: "stat -c %a /opt/bin",
    },
    state: { content: "one", attributes: "750 daemon daemon", parent: "755" },
    touches: ["/opt/bin"],
    changes: {
      url: second,
      sha256: second,
      mode: { arguments: { mode: "'0700'" }, state: { attributes: "700 daemon daemon" } },
      owner: { arguments: { owner: "'nobody'" }, state: { attributes: "750 nobody daemon" } },
      group: { arguments: { group: "'staff'" }, state: { attributes: "750 daemon staff" } },
    },
    withoutEffect: {
      force: "test/types/fetch.test.ts",
      headers: "test/types/fetch.test.ts",
      parents: "the loss of its directory, below",
      timeout: "test/conformance/fetch-timeout.long.ts",
    },
    damage: {
      "an edit": `printf 1 >> ${TOOL}`,
      "a change of mode and owner": `chmod 777 ${TOOL}; chown root:root ${TOOL}`,
      "its replacement by a link to the same content": `ln -sf /www/one ${TOOL}`,
      "the loss of its directory": "rm -r /opt/bin",
    },
    failure: { obstruct: "printf on > /www/one", clear: "printf one > /www/one" },
    removal: { arguments: { ensure: "'absent'" }, state: { content: "", attributes: "" } },
  },
];
