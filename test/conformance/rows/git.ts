import type { Row } from "../row.ts";

const CONFIGURATION = `[user]\nname = Test\nemail = test@example.com\n[safe]\ndirectory = *
[protocol "file"]\nallow = always\n`;

const REPOSITORIES = `
  commit() { echo $1 > file; git add .; git commit -qm $1; }
  git init -q /srv/part; cd /srv/part; commit old; commit part
  git init -q -b main /srv/origin; cd /srv/origin; git submodule --quiet add /srv/part; commit one; git tag v1; commit two
  git clone -q /srv/origin /srv/fork; cd /srv/fork; commit fork`;

/** git as root would leave files that the owner cannot replace. */
const asOwner = (script) =>
  `cd /opt/app; setpriv --reuid=daemon --regid=daemon --clear-groups env HOME=/ sh -ec '${script}'`;

const NOBODYS = { attributes: "755 nobody 755 nobody 644 nobody 644 nobody" };

export const rows: Row[] = [
  {
    type: "git",
    async prepare(server) {
      await server.host.write({ "/etc/gitconfig": CONFIGURATION });
      await server.sh(`rm -f /root/.gitconfig; ${REPOSITORIES}`);
    },
    name: "/opt/app",
    arguments: { repository: "'file:///srv/origin'", revision: "'main'", owner: "'daemon'", force: "true" },
    inspect: {
      content: "cat /opt/app/file",
      submodule: "cat /opt/app/part/file",
      origin: "git -C /opt/app config remote.origin.url",
      attributes: "cd /opt/app && stat -c '%a %U' . .git file part/file | xargs",
    },
    state: {
      content: "two",
      submodule: "part",
      origin: "file:///srv/origin",
      attributes: "755 daemon 755 daemon 644 daemon 644 daemon",
    },
    touches: ["/opt/app"],
    changes: {
      repository: {
        arguments: { repository: "'file:///srv/fork'" },
        state: { content: "fork", origin: "file:///srv/fork" },
      },
      revision: { arguments: { revision: "'v1'" }, state: { content: "one" } },
      owner: {
        arguments: { owner: "'nobody'" },
        state: NOBODYS,
        irreversible: NOBODYS,
      },
    },
    withoutEffect: {
      force: "test/conformance/git.long.ts",
      env: "test/types/git.test.ts",
      timeout: "test/conformance/fetch-timeout.long.ts",
    },
    damage: {
      "an edit, in a submodule too": "cd /opt/app; echo mine | tee file part/file",
      "another commit": asOwner("git checkout -q v1"),
      "the loss of its remote": asOwner("git remote remove origin"),
      "another commit in a submodule": asOwner("git -C part checkout -q HEAD^"),
      "the loss of a submodule": "rm -r /opt/app/part",
      "a change of owner": "chown -R root:root /opt/app",
    },
    failure: { obstruct: "mv /srv/part /srv/away", clear: "mv /srv/away /srv/part" },
    removal: {
      arguments: { ensure: "'absent'" },
      state: { content: "", submodule: "", origin: "", attributes: "" },
      irreversible: { content: "", submodule: "", origin: "", attributes: "755 daemon" },
    },
  },
];
