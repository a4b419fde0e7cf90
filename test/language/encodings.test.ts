import { describe, expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { diagnosticsOf, inputsOf, planOf, policyOf, programOf, snapshotOf, valueOf } from "./support.ts";

const CLEAN = {
  "site.ms":
    "// Café\nnode default {\n  exec { 'é':\n    stdin => 'one\ntwo' + template('t.liquid', data('d.yaml')) + to_json(data('d.json')),\n  }\n}\n",
  "t.liquid": "{{ a }}\n{{ b }}.",
  "d.yaml": "a: é\nb: |\n  two\n  lines\nc: 1\n",
  "d.json": '{\n  "k": ["é"]\n}\n',
};

const SAVED_AS: Record<string, (text: string) => Uint8Array> = {
  "UTF-8 with a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "CR alone": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16 and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "UTF-16 with no mark": (text) => Buffer.from(text, "utf16le"),
  "no final newline": (text) => Buffer.from(text.trimEnd()),
};

test.each(Object.entries(SAVED_AS))("files saved as %s mean the same", async (_, save) => {
  const saved = Object.fromEntries(Object.entries(CLEAN).map(([path, text]) => [path, save(text)]));
  const plan = planOf(await programOf(saved));
  expect(plan).toEqual(planOf(await programOf(CLEAN)));
  expect(plan.stages[0].steps[0].stdin).toBe('one\ntwoé\ntwo\nlines\n.{"k":["é"]}');
});

describe("what cannot be read gets a message that names the cause", () => {
  test.each([
    ["site.ms", Buffer.from(CLEAN["site.ms"], "latin1"), 1, "not text in UTF-8"],
    ["d.yaml", Buffer.from(CLEAN["d.yaml"], "latin1"), 1, "not text in UTF-8"],
    ["d.yaml", "a: 1\nb: “quoted”\n", 2, "typographic quotes"],
    ["d.yaml", "a:\u00a01\n", 1, "non-breaking space"],
    ["d.yaml", "", 1, "it is empty"],
    ["d.yaml", "a:\n\u00a0\u00a0b: 1\n", 2, "non-breaking space"],
    ["d.json", "{\n“k”: 1}", 2, "typographic quotes"],
    ["d.json", '{\n"k":\u00a01}', 2, "non-breaking space"],
    ["site.ms", "node default {\u200b}", 1, "invisible character (U+200B)"],
  ])("%s, case %#", async (file, content, line, cause) => {
    const [{ message, suggestion, place }] = await diagnosticsOf(policyOf({ ...CLEAN, [file]: content }));
    expect(`${message} ${suggestion}`).toContain(cause);
    expect(place).toMatchObject({ file, line });
  });
});

test.each([
  ["text with a mark and CRLF", Buffer.from("\ufeffa\r\n"), false],
  ["binary", Buffer.from([0xff, 0x00, 0xfe]), true],
  ["long text", Buffer.from("é".repeat(5000)), true],
])("source() keeps the bytes of %s", async (_, bytes, byHash) => {
  const program = await programOf({
    "site.ms": "node default { exec { 'cat > /a': stdin => source('a') } }",
    a: bytes,
  });
  const catalog = valueOf(program.resolve(inputsOf()));
  const { plan, blobs } = valueOf(catalog.plan(snapshotOf(catalog)));
  const [{ stdin, guards }] = plan.stages[0].steps;
  expect(guards?.[0].expected).toEqual({ content: sha256(bytes) });
  expect(stdin).toEqual(byHash ? { $blob: sha256(bytes), size: bytes.length } : bytes.toString());
  expect([...blobs.values()]).toEqual(byHash ? [bytes] : []);
});
