import { expect, test } from "vitest";
import type { CatalogExcerpt, Program } from "../../shared/pipeline/evaluation.ts";
import { peerQueryKey } from "../../shared/protocol/nodes/peers.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { inputsOf, planOf, programOf, valueOf } from "./support.ts";

const compile = (source: string) => programOf(source, standardLibrary());

function excerptOf(program: Program, declarations: string[], execs?: string[]) {
  return valueOf(program.excerpt(inputsOf(), { declarations: new Set(declarations), execs }));
}

function stdinIn(excerpt: CatalogExcerpt) {
  return Object.fromEntries([...excerpt].map(([name, { stdin }]) => [name, stdin]));
}

const SITE = `
  node default {
    include 'base'
    site { 'shop': }
    pair { 'p': }
    file { '/a': content => $node.name, depends => file['/b'] }
    file { '/b': content => 'b' }
    cron { 'nightly': command => 'true', schedule => '@daily' }
  }
  class base { file { '/base': content => 'base' } }
  define single site($name) { file { "/$name": content => $name } }
  define single pair($name) { exec { "$name 1": stdin => '1' } exec { "$name 2": stdin => '2' } }`;

test("an excerpt has the wanted declarations, in whatever class or define, and no others", async () => {
  const excerpt = excerptOf(await compile(SITE), [
    "file['/a']",
    "file['/base']",
    "file['/shop']",
    "exec['p 2']",
  ]);
  expect(stdinIn(excerpt)).toEqual({
    "file /a": "web-1",
    "file /base": "base",
    "file /shop": "shop",
    "p 2": "2",
  });
  expect(excerpt.get("file /shop")?.declaration()).toBe("file['/shop']");
});

test("an expected exec is found under another declaration", async () => {
  const [program, path] = [await compile(SITE), "/etc/cron.d/nightly"];
  expect(excerptOf(program, [`file['${path}']`]).size).toBe(0);
  const found = excerptOf(program, [`file['${path}']`], [`file ${path}`]).get(`file ${path}`);
  expect(found?.declaration()).toBe("cron['nightly']");
});

test("excerpts and whole catalogs do not alter each other through the define cache", async () => {
  const [program, untouched] = [await compile(SITE), await compile(SITE)];
  for (let round = 0; round < 2; round++) {
    for (let count = 0; count < 3; count++)
      expect(stdinIn(excerptOf(program, ["exec['p 2']", "file['/b']"]))).toEqual({
        "p 2": "2",
        "file /b": "b",
      });
    for (let count = 0; count < 3; count++) expect(planOf(program)).toEqual(planOf(untouched));
  }
});

test("declared() sees the declarations that are not wanted", async () => {
  const files = "file { ['/d/a', '/d/b']: content => '' }";
  const own = await compile(`node default { ${files} index { '/index': } }
    define single index($name) { file { $name: content => join(declared('file', '/d/'), ' ') } }`);
  expect(excerptOf(own, ["file['/index']"]).get("file /index")?.stdin).toBe("/d/a /d/b");

  const indirect = await compile(`node default { ${files} index { '/index': } }
    function listed() { return declared('file', '/d/') }
    const $text = join(listed(), ' ')
    define single index($name) { file { $name: * => { 'content' => $text } } }`);
  expect(excerptOf(indirect, ["file['/index']"]).get("file /index")?.stdin).toBe("/d/a /d/b");

  const failing = await compile(`node default { ${files} first { '/first': } }
    define single first($name) { file { $name: content => declared('file', '/d/')[0] } }`);
  expect(excerptOf(failing, ["file['/first']"]).get("file /first")?.stdin).toBe("/d/a");

  const standard = await compile(
    `node default { ${files} file { '/d': ensure => 'directory', purge => true } }`,
  );
  expect(excerptOf(standard, ["file['/d']"]).get("purge /d")?.command).toEqual([
    "mosa:purge",
    "/d",
    "--",
    "a",
    "b",
  ]);
});

test("an excerpt asks for the peers that it needs", async () => {
  const program = await compile("node default { file { '/a': content => nodes('tag=db')[0].name } }");
  const scope = { declarations: new Set(["file['/a']"]) };
  const first = program.excerpt(inputsOf(), scope);
  const [query] = "needsPeers" in first ? first.needsPeers : [];
  const peers = { [peerQueryKey(query)]: [{ name: "db-1", tags: ["db"], facts: {} }] };
  expect(stdinIn(valueOf(program.excerpt(inputsOf("web-1", { peers }), scope)))).toEqual({
    "file /a": "db-1",
  });
});
