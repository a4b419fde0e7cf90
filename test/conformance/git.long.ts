import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";

const CONFIGURATION = `[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main
[protocol "file"]\nallow = always\n`;

const FUNCTIONS = `
  commit() { echo "$1" > file; git add .; git commit -qm "$1"; }
  origin() { git init -q /srv/$1; cd /srv/$1; commit one; }
  submodule() { git submodule --quiet add file:///srv/$1 $1; git commit -qm $1; }
`;

describeOnHosts(
  "git",
  () => {
    const server = sharedServer(async () => {
      await server.host.write({ "/etc/gitconfig": CONFIGURATION });
      await server.sh("rm -f /root/.gitconfig");
    });
    const sh = (script) => server.sh(FUNCTIONS + script);
    /** /opt/NAME, of /srv/NAME. A URL, unlike a path, gives a clone only what the branches and tags have. */
    const checkout = (name, more = "") =>
      `git { '/opt/${name}': repository => 'file:///srv/${name}', ${more} }`;
    const absent = (name, more = "") => checkout(name, `ensure => 'absent', ${more}`);
    const failure = async (declarations) => {
      const run = await server.apply(declarations);
      expect(run.state).toBe("failed");
      return run.problems;
    };

    test("submodules whose fetch failed once are fetched, at every depth", async () => {
      await sh(`origin deep; origin a; origin b; submodule deep; origin flaky; submodule a; submodule b
        mv /srv/b /srv/b.away; mv /srv/deep /srv/deep.away`);
      await failure(checkout("flaky"));
      expect(await server.drift(checkout("flaky"))).toEqual(["submodules: a,b → "]);
      await sh("mv /srv/b.away /srv/b");
      await failure(checkout("flaky"));
      await sh("mv /srv/deep.away /srv/deep");
      await server.converge(checkout("flaky"));
      expect(await sh("cd /opt/flaky; cat a/file b/file b/deep/file")).toBe("one\none\none");
    });

    test("a submodule's local commit is lost only by force, as are its edits", async () => {
      await sh("cd /opt/flaky/b/deep; commit mine");
      expect(await failure(checkout("flaky"))).toMatch(/commits in \/opt\/flaky\/b\/deep[^]* mine/);
      expect(await failure(absent("flaky"))).toContain(" mine");
      await sh("echo edited > /opt/flaky/a/file");
      await server.converge(checkout("flaky", "force => true"));
      expect(await sh("cd /opt/flaky; cat a/file b/deep/file")).toBe("one\none");
      await server.converge(absent("flaky"));
    });

    test("a submodule follows its URL, goes back despite update = merge, and is left out by update = none", async () => {
      await sh(`origin old; origin unused; origin moving; submodule old; submodule unused
        git config -f .gitmodules submodule.old.update merge; git config -f .gitmodules submodule.unused.update none
        commit two`);
      await server.converge(checkout("moving"));
      await sh(`mv /srv/old /srv/new; cd /srv/new; commit two
        cd /srv/moving; git submodule --quiet set-url old file:///srv/new; git -C old pull -q; commit three`);
      await server.converge(checkout("moving"));
      expect(await sh("cd /opt/moving; cat old/file; ls unused")).toBe("two");
      await sh("cd /srv/moving; git -C old checkout -q HEAD^; commit four");
      await server.converge(checkout("moving"));
      expect(await sh("cat /opt/moving/old/file")).toBe("one");
    });

    test("a submodule that is dropped goes, at any depth, unless it holds something else", async () => {
      await sh(`origin inner; origin clean; origin used; origin middle; submodule inner
        origin dropping; submodule clean; submodule used; submodule middle; git tag before`);
      await server.converge(checkout("dropping"));
      await sh(`cd /opt/dropping/used; echo .env > "$(git rev-parse --git-path info/exclude)"; touch .env
        cd /srv/middle; git rm -q inner; commit two
        cd /srv/dropping; git rm -q clean used; git -C middle pull -q; commit two`);
      await server.converge(checkout("dropping"));
      expect(await sh("cd /opt/dropping; echo * middle/* used/.env*")).toBe(
        "file middle used middle/file used/.env",
      );
      await server.converge(checkout("dropping", "revision => 'before'"));
      expect(await sh("cd /opt/dropping; cat clean/file middle/inner/file; rm used/.env")).toBe("one\none");
      await server.converge(checkout("dropping"));
      await server.converge(absent("dropping"));
    });

    test("every way to name a commit settles", async () => {
      const [full, short, tagId, upper] = (
        await sh(`origin names
          for name in 20240115 both object; do commit $name; git tag -am $name $name; done
          commit branch; git branch deadbeef; git branch both; commit upper; upper=$(git rev-parse HEAD); commit last
          for number in 1 2 3; do
            git checkout -q --detach main; commit pull-$number; git update-ref refs/pull/$number/head HEAD
          done
          git checkout -q main; git rev-parse pull/1/head pull/2/head object $upper`)
      ).split("\n");
      const revisions = [
        ["20240115", "20240115"],
        ["deadbeef", "branch"],
        ["both", "both"],
        [full, "pull-1"],
        [short.slice(0, 10), "pull-2"],
        ["pull/3/head", "pull-3"],
        [tagId, "object"],
        [upper.toUpperCase(), "upper"],
      ];
      for (const [revision, content] of revisions) {
        await server.converge(checkout("names", `revision => '${revision}'`));
        expect(await sh("cat /opt/names/file"), revision).toBe(content);
      }
      expect(await failure(checkout("names", "revision => '1234567'"))).toContain("has no commit 1234567");
    });

    test("a local commit stops the checkout until it is on a branch", async () => {
      await sh("origin local");
      await server.converge(checkout("local"));
      await sh("cd /opt/local; commit hotfix");
      expect(await failure(checkout("local"))).toMatch(/would be lost[^]* hotfix/);
      await sh("git -C /opt/local branch saved");
      await server.converge(checkout("local"));
      expect(await sh("git -C /opt/local show saved:file")).toBe("hotfix");
    });

    test("history that the repository has rewritten is no local work, in a checkout of the first release too", async () => {
      const rewrite = "cd /srv/rewritten; git commit -q --amend -m $RANDOM-$RANDOM";
      await sh("origin rewritten");
      for (const before of ["", "", "git -C /opt/rewritten update-ref -d refs/mosa/checkout;"]) {
        await sh(before + rewrite);
        await server.converge(checkout("rewritten", "revision => 'main'"));
      }
      await server.converge(absent("rewritten"));
    });

    test("an ignored file is not overwritten by one that becomes tracked", async () => {
      await sh("origin ignoring; echo .env > .gitignore; commit two");
      await server.converge(checkout("ignoring"));
      await sh(
        "echo mine > /opt/ignoring/.env; cd /srv/ignoring; echo theirs > .env; git add -f .env; commit three",
      );
      expect(await failure(checkout("ignoring"))).toContain(".env");
      expect(await sh("cat /opt/ignoring/.env")).toBe("mine");
    });

    test.each([
      ["commit", "commit mine", " mine"],
      ["branch", "git checkout -qb work; commit mine; git checkout -q --detach HEAD^", " mine"],
      ["tag", "commit mine; git tag mine; git checkout -q --detach HEAD^", " mine"],
      ["stash", "echo > file; git stash -q", "WIP on"],
      ["file", "git config status.showUntrackedFiles no; touch notes", "?? notes"],
      ["hidden-edit", "git update-index --skip-worktree file; echo mine > file", " M file"],
      ["assumed-edit", "git update-index --assume-unchanged file; echo mine > file", " M file"],
      [
        "repository",
        "echo /lib > .git/info/exclude; git init -q lib/own; cd lib/own; commit mine",
        "lib/own",
      ],
      ["worktree", "git worktree add -q /opt/beside", "worktree /opt/beside"],
    ])("absent needs force where there is a local %s", async (kind, script, message) => {
      await sh(`origin ${kind}`);
      await server.apply(checkout(kind));
      await sh(`cd /opt/${kind}; ${script}`);
      expect(await failure(absent(kind))).toContain(message);
      await server.converge(absent(kind, "force => true"));
    });

    test("absent needs no force for the repository's own tag on no branch, a deleted file or an ignored clone", async () => {
      await sh("origin tagged; git checkout -q --detach; commit release; git tag v1; git checkout -q main");
      await server.converge(checkout("tagged"));
      await sh(`cd /opt/tagged; rm file; git update-index --skip-worktree file
        echo /lib > .git/info/exclude; git clone -q /srv/file lib/clone; touch lib/built`);
      await server.converge(absent("tagged"));
    });

    test("absent takes neither what is mounted in the checkout nor what a link leads to", async () => {
      const spaced = (more) => `git { '/opt/a b\\c': repository => '/srv/tagged', force => true, ${more} }`;
      await server.converge(spaced(""));
      await sh(
        "cd '/opt/a b\\c'; mkdir data /srv/data; echo kept > /srv/data/file; mount --bind /srv/data data",
      );
      expect(await failure(spaced("ensure => 'absent'"))).toContain("is mounted on");
      await sh("ln -s 'a b\\c' /opt/link");
      await server.converge(absent("link", "force => true"));
      expect(await sh("test ! -L /opt/link; cd '/opt/a b\\c'; cat file data/file")).toBe("one\nkept");
    });

    test("an owner who is added later gets the checkout, but not its untracked files or its repository's", async () => {
      await sh("origin part; origin given; mkdir src; touch src/main; commit two; submodule part");
      const given = (more) => `git { '/opt/given': repository => '/srv/given', ${more} }`;
      await server.converge(given(""));
      await sh(`install -m 600 /dev/null /opt/given/src/key; cd /srv/given; commit three
        for name in given part; do git config --system --add safe.directory /srv/$name/.git; done`);
      await server.converge(given("owner => 'daemon'"));
      expect(await sh("cd /opt/given; cat file; find . ! -user daemon '(' -type d -o -links 1 ')'")).toBe(
        "three\n./src/key",
      );
      expect(await sh("find /srv/given ! -user root")).toBe("");
      expect(await failure(given(""))).toContain("dubious ownership");
    });

    test("a purge leaves the tracked files", async () => {
      await sh("origin purged; mkdir conf; touch conf/app; commit two");
      const policy = `${checkout("purged")}
        file { '/opt/purged': ensure => 'directory', purge => true }
        file { '/opt/purged/conf': ensure => 'directory', purge => true, depends => git['/opt/purged'] }`;
      await server.converge(policy);
      await sh("cd /opt/purged; touch stray conf/stray");
      await server.converge(policy);
      expect(await sh("cd /opt/purged; git status --porcelain")).toBe("");
    });

    test("a damaged checkout inside another repository leaves that one alone", async () => {
      await sh("origin outer; mkdir -p inner/.git");
      await failure("git { '/srv/outer/inner': repository => '/srv/tagged', force => true }");
      expect(await sh("cd /srv/outer; git remote; git branch --show-current")).toBe("main");
    });
  },
  ["git"],
);
