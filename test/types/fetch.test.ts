import { expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { AWKWARD, literal, sharedServer } from "./server.ts";

const WEB_SERVER = `
  const serve = ({ url, headers }, reply) => {
    if (url.startsWith("/to?")) return reply.writeHead(302, { location: url.slice(4) }).end("moved");
    if (url === "/seen") return reply.end(headers["x-token"] + " " + headers.accept);
    if (url === "/moved") return reply.writeHead(302, { location: "/tool" }).end();
    if (url === "/guarded" && headers["x-token"] === "word") url = "/app-1.tgz";
    if (url === "/private") return reply.end(headers["x-token"]);
    fs.readFile("/www" + url, (error, bytes) => reply.writeHead(error ? 404 : 200).end(bytes));
  };
  http.createServer(serve).listen(8080, "127.0.0.2", () => http.createServer(serve).listen(80))`;

async function serveFiles(server) {
  await server.sh(`
    mkdir /www && cd /www && printf tool > tool
    for version in 1 2; do
      mkdir app-$version && echo $version > app-$version/version
      tar --owner=4711 --create --gzip --file app-$version.tgz app-$version
    done
    git init --quiet app-1 && git -C app-1 add version && git -C app-1 archive --output /www/app.zip $(git -C app-1 write-tree)`);
  server.host.spawn(["node", "-e", WEB_SERVER]);
  await until("the web server answers", () => server.sh("curl --silent --fail localhost/tool"));
}

describeOnHosts(
  "download",
  () => {
    const server = sharedServer(serveFiles);
    const download = (path, url, content, more = "") =>
      `download { ${literal(path)}: url => 'http://localhost/${url}', sha256 => '${sha256(content)}', ${more} }`;

    test("a file is fetched through a redirect, mended and removed", async () => {
      const tool = download(
        `/opt/new/${AWKWARD.replaceAll("/", "")}`,
        "moved",
        "tool",
        "mode => '0750', owner => 'nobody', parents => true",
      );
      await server.converge(tool);
      expect(await server.sh("stat -c '%a %U' /opt/new/*; cat /opt/new/*")).toBe("750 nobody\ntool");
      await server.sh("printf evil | tee /opt/new/*");
      expect(await server.drift(tool)).toEqual([`sha256: ${sha256("evil")} → ${sha256("tool")}`]);
      await server.converge(tool);
      await server.converge(tool.replace("url =>", "ensure => 'absent', url =>"));
      expect(await server.sh("ls -A /opt/new")).toBe("");
    });

    test("a wrong checksum or a missing page leaves the old file, and no litter", async () => {
      await server.sh("printf old > /opt/kept");
      const run = await server.apply(
        download("/opt/kept", "tool", "other") + download("/opt/never", "nothing", "tool"),
      );
      expect(run.problems).toContain(`its sha256 is ${sha256("tool")}, not ${sha256("other")}`);
      expect(run.problems).toContain("404");
      expect(
        await server.sh("cat /opt/kept; find /opt /var/tmp -maxdepth 1 -name never -o -name 'mosa-*'"),
      ).toBe("old");
    });

    test("a directory with files gives way only to force", async () => {
      await server.sh("mkdir /opt/taken; touch /opt/taken/file");
      expect((await server.apply(download("/opt/taken", "tool", "tool"))).problems).toContain(
        "force => true",
      );
      await server.converge(download("/opt/taken", "tool", "tool", "force => true"));
      expect(await server.sh("cat /opt/taken")).toBe("tool");
    });

    test("a secret header arrives as it was written", async () => {
      const token = `${AWKWARD} \\n`;
      await server.host.write({ "/secrets.json": JSON.stringify({ token }) });
      const declaration = download(
        "/opt/private",
        "private",
        token,
        "headers => { 'X-Token' => secret('token') }",
      );
      await server.converge(declaration, { MOSA_SECRETS: "/secrets.json" });
    });

    test("a header follows a redirect on its own server, and to no other", async () => {
      const headers = "headers => { 'X-Token' => 'word', 'Accept' => 'a/b' }";
      const other = "to?http://127.0.0.2:8080";
      await server.converge(
        download("/opt/same", "to?/to?/seen", "word a/b", headers) +
          download("/opt/other", `to?/${other}/seen`, "undefined a/b", headers) +
          download("/opt/back", `${other}/to?http://localhost/seen`, "undefined a/b", headers),
      );
    });
  },
  ["curl", "git"],
);

describeOnHosts(
  "archive",
  () => {
    const server = sharedServer(serveFiles);
    const remote = async (file) =>
      `url => 'http://localhost/${file}', sha256 => '${await server.sh(`sha256sum < /www/${file} | cut -c-64`)}'`;

    test("it is unpacked once, again when it changes or its directory goes, and removed", async () => {
      const name = literal(`/opt/apps/${AWKWARD.replaceAll("/", "")}`);
      const app = async (file) => `archive { ${name}: ${await remote(file)}, strip => 1, owner => 'nobody' }`;
      await server.converge(await app("app-1.tgz"));
      expect(await server.sh("stat -c %U /opt/apps/*/version; cat /opt/apps/*/version")).toBe("nobody\n1");
      await server.converge(await app("app-2.tgz"));
      await server.sh("rm -r /opt/apps/*");
      await server.converge(await app("app-2.tgz"));
      expect(await server.sh("cat /opt/apps/*/version")).toBe("2");
      await server.converge(`archive { ${name}: ensure => 'absent' }`);
      expect(await server.sh("ls -A /opt/apps")).toBe("");
    });

    test("it is fetched with a secret header", async () => {
      await server.host.write({ "/secrets.json": JSON.stringify({ token: "word" }) });
      const source = (await remote("app-1.tgz")).replace("app-1.tgz", "guarded");
      const guarded = `archive { '/opt/guarded': ${source}, headers => { 'X-Token' => secret('token') } }`;
      await server.converge(guarded, { MOSA_SECRETS: "/secrets.json" });
    });

    test("a file on the node is followed by its content, and may be deleted afterwards", async () => {
      const local = "archive { '/opt/local': path => '/opt/app.tgz' }";
      await server.converge(`${local} download { '/opt/app.tgz': ${await remote("app-1.tgz")} }`);
      await server.converge(`${local} download { '/opt/app.tgz': ${await remote("app-2.tgz")} }`);
      expect(await server.sh("rm /opt/app.tgz; stat -c %U /opt/local/app-2/version")).toBe("root");
      expect(await server.plan(local)).toEqual([]);
    });

    test("a directory that was there before is never removed", async () => {
      await server.sh("mkdir /opt/tools");
      await server.converge("archive { 'tools': directory => '/opt/tools', path => '/www/app.zip' }");
      await server.converge("archive { 'tools': directory => '/opt/tools', ensure => 'absent' }");
      expect(await server.sh("ls -A /opt/tools")).toBe("");
    });

    test("a damaged archive does not count as unpacked", async () => {
      const damaged = "archive { '/opt/damaged': path => '/www/cut.tgz' }";
      await server.sh("head -c 60 /www/app-2.tgz > /www/cut.tgz");
      expect((await server.apply(damaged)).state).toBe("failed");
      expect(await server.drift(damaged)).toEqual(["unpacked: false → true"]);
    });
  },
  ["curl", "git", "unzip"],
);
