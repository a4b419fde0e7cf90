import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fillText, withEscapedForms } from "../../shared/host/secrets/fill.ts";
import { Redactor } from "../../shared/host/secrets/redactor.ts";
import type { Text } from "../../shared/protocol/content.ts";
import { escapedIn } from "../../shared/protocol/escapes.ts";
import { describeWith, findProgram } from "../support/programs.ts";
import { inputsOf, programOf, valueOf } from "./support.ts";

const PIECES = [
  ...Array.from("a1 '\"\\$`!*#%;:,{}[]&|<>\n\r\t\u001b\u007f\u0085\u00a0\u2028\ufeff\uffffå😀"),
  "$(echo x)",
  "--",
  "'\\''",
  "\\u0041",
  "\n---\n",
  "no",
  "$&",
  ": ",
  " #",
];
const VALUES = [
  "",
  ...PIECES,
  ...fc.sample(fc.string({ unit: fc.constantFrom(...PIECES), minLength: 2, maxLength: 12 }), {
    seed: 1,
    numRuns: 200,
  }),
];

const TEMPLATES = {
  "quote.liquid": "{{ it | quote }}",
  "sql.liquid": "{{ it | sql_quote }}",
  "json.liquid": "{{ it | json: 2 }}",
  "yaml.liquid": "key: [{{ it | yaml }}]",
  "nested.liquid": "{% capture sql %}SELECT {{ it | sql_quote }}{% endcapture %}{{ sql | quote }}",
};

async function textsOf(expression: string) {
  const program = await programOf({
    ...TEMPLATES,
    "site.ms": `function written($it) { return ${expression} }
      node default { exec { 'a': stdin => written($facts.plain ?? secret('s')) } }`,
  });
  return (facts = {}) =>
    valueOf(program.resolve(inputsOf("n", { facts })))
      .execs()
      .get("a")!.stdin as Text;
}

/** What the expression gives for each value: as a secret that the node fills in, and then as plain text. */
async function documentsOf(expression: string) {
  const textFor = await textsOf(expression);
  const withPlaceholder = textFor();
  return [
    ...VALUES.map((s) => fillText(withPlaceholder, { s })),
    ...VALUES.map((plain) => textFor({ plain }) as string),
  ];
}

const EXPECTED = [...VALUES, ...VALUES];

function readByShell(words: string[]) {
  const input = words.map((word) => `printf '%s\\0' ${word}\n`).join("");
  return execFileSync("sh", { input, encoding: "utf8" }).split("\0").slice(0, -1);
}

test.each(["quote($it)", "template('quote.liquid', { 'it' => $it })"])(
  "sh reads %s back",
  async (expression) => {
    expect(readByShell(await documentsOf(expression))).toEqual(EXPECTED);
  },
);

test("sh reads back a word that was quoted for three shells, with text around the secret", async () => {
  const documents = await documentsOf(`quote(quote(quote("'$it\\\\")))`);
  expect(readByShell(readByShell(readByShell(documents)))).toEqual(EXPECTED.map((value) => `'${value}\\`));
});

const python = ["/usr/bin/python3", findProgram("python3")].find(
  (path) => path !== undefined && spawnSync(path, ["-c", "import sqlite3, yaml"]).status === 0,
);

function readByPython(expression: string, documents: string[]) {
  const script = `import json, sqlite3, sys, yaml
sql = lambda text: sqlite3.connect(":memory:").execute(text).fetchone()[0]
print(json.dumps([${expression} for text in json.load(sys.stdin.buffer)]))`;
  return JSON.parse(
    execFileSync(python!, ["-c", script], { input: JSON.stringify(documents), encoding: "utf8" }),
  );
}

describeWith("PyYAML", python, "Python", () => {
  test.each([
    ["to_json({ 'key' => [$it, 1], '1' => $it })", "json.loads(text)['key'][0]"],
    ["template('json.liquid', { 'it' => { 'key' => $it } })", "json.loads(text)['key']"],
    ["to_yaml({ 'key' => [$it, 1], 'more' => \"a\\n$it\" })", "yaml.safe_load(text.encode())['key'][0]"],
    ['to_yaml("a\\n$it")', "yaml.safe_load(text.encode())[2:]"],
    ["template('yaml.liquid', { 'it' => $it })", "yaml.safe_load(text.encode())['key'][0]"],
    ["sql_quote($it)", "sql('SELECT ' + text)"],
    ["template('sql.liquid', { 'it' => $it })", "sql('SELECT ' + text)"],
    [
      "to_yaml([to_json([sql_quote($it)])])",
      "sql('SELECT ' + json.loads(yaml.safe_load(text.encode())[0])[0])",
    ],
  ])("reads %s back", async (expression, reader) => {
    expect(readByPython(reader, await documentsOf(expression))).toEqual(EXPECTED);
  });

  test.each(['quote("SELECT ${sql_quote($it)}")', "template('nested.liquid', { 'it' => $it })"])(
    "SQLite reads what sh makes of %s",
    async (expression) => {
      expect(readByPython("sql(text)", readByShell(await documentsOf(expression)))).toEqual(EXPECTED);
    },
  );
});

test("a secret is redacted after each of its escapes", async () => {
  const nested = ["sql_quote($it, 'mysql')", "quote(@)", "to_json(@)", "quote(@)"];
  const expressions = nested.map((_, depth) =>
    nested.slice(0, depth + 1).reduce((inner, outer) => outer.replace("@", () => inner)),
  );
  const texts = await Promise.all(expressions.map(async (expression) => (await textsOf(expression))()));
  for (const value of VALUES) {
    const secrets = { s: `Q${value}Z` };
    const redactor = new Redactor(withEscapedForms(secrets, escapedIn(texts.at(-1)!)));
    for (const text of texts)
      expect(redactor.text(fillText(text, secrets))).toBe(fillText(text, { s: "[redacted]" }));
  }
});

test("a NUL is refused where it cannot be written, without showing the secret", async () => {
  const [word, json] = [(await textsOf("quote($it)"))(), (await textsOf("quote(to_json($it))"))()];
  expect(() => fillText(word, { s: "a\0b" })).toThrow(
    "the secret 's' holds a NUL, which cannot be escaped for shell",
  );
  expect(JSON.parse(readByShell([fillText(json, { s: "a\0b" })])[0])).toBe("a\0b");
});
