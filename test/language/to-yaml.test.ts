import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { writeYaml } from "../../shared/pipeline/resolver/engines/yaml/writer.ts";
import { describeWith, findProgram } from "../support/programs.ts";

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 1500);

/** Each reads a JSON list of documents, and prints a JSON list of what they hold. */
const PYTHON = `
import json, sys, yaml
def plain(value):
    if isinstance(value, dict): return {k if isinstance(k, str) else "key " + repr(k): plain(v) for k, v in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
def read(text):
    try: return json.loads(json.dumps(plain(yaml.safe_load(text.encode())), allow_nan=False))
    except Exception as error: return "refused: " + str(error)
print(json.dumps([read(text) for text in json.load(sys.stdin.buffer)]))`;

const RUBY = `
def plain(value)
  return value.to_h { |k, v| [k.is_a?(String) ? k : "key #{k.inspect}", plain(v)] } if value.is_a?(Hash)
  value.is_a?(Array) ? value.map { |item| plain(item) } : value
end
def read(text)
  plain(YAML.safe_load(text)).tap { |value| JSON.generate(value) }
rescue StandardError => error
  "refused: #{error.message}"
end
puts JSON.generate(JSON.parse(STDIN.read).map { |text| read(text) })`;

const PIECES = [
  ...Array.from(
    "0179 ,._:-+=<~#?!&*|>%@`'\"[]{}\\eExXbonyT\t\n\r\0\u001b\u007f\u0085\u00a0\u2028\ufeff\uffffå😀",
  ),
  ..."\n| |  |a|foo|<<|---|...|0x|0b|0o|1,000|e+3|:30|2024-01-02".split("|"),
  ..."nUll|tRUE|yES|oFF|No|.iNf|.nAn| 1:02:03| +0100|Z".split("|"),
];
const text = fc.oneof(
  { weight: 12, arbitrary: fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 }) },
  { weight: 3, arbitrary: fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 40, size: "max" }) },
  {
    weight: 3,
    arbitrary: fc.string({ unit: fc.constantFrom(..."\n\n \ta#:'\"".split("")), maxLength: 50, size: "max" }),
  },
  { weight: 3, arbitrary: fc.string({ unit: fc.constantFrom(..."0019,_.:-+ex".split("")), maxLength: 7 }) },
  { weight: 1, arbitrary: fc.string({ unit: "grapheme" }) },
);
const number = fc.oneof(fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true }));
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 2 },
    { weight: 5, arbitrary: text },
    fc.oneof(number, fc.boolean(), fc.constant(null)),
    fc.array(tie("data"), { maxLength: 3 }),
    { weight: 2, arbitrary: fc.dictionary(text, tie("data"), { maxKeys: 3 }) },
  ),
}));

const KNOWN = [
  "=",
  "a\tb",
  "\u007f",
  ":foo",
  "1,000",
  "<<",
  "oFF",
  "\tx\n",
  " \n",
  "2024-01-02 1:02:03 +0100",
];
const SAMPLES = JSON.parse(
  JSON.stringify([
    ...KNOWN.flatMap((known) => [known, [known], { [known]: { [known]: known } }]),
    [1e21, 1e-7, { ["k".repeat(2000)]: 1, ["å".repeat(1000)]: 2 }],
    ...fc.sample(data, { seed: SEED, numRuns: RUNS }),
  ]),
);
const DOCUMENTS = SAMPLES.map((sample) => writeYaml(sample, true));

function expectReadBack(read: unknown[]) {
  const wrong = SAMPLES.map((sample, index) => ({ sample, yaml: DOCUMENTS[index], read: read[index] }))
    .filter((each) => JSON.stringify(each.read) !== JSON.stringify(each.sample))
    .toSorted((a, b) => a.yaml.length - b.yaml.length);
  expect(
    wrong.slice(0, 8).map((each) => JSON.stringify(each)),
    `seed ${SEED}`,
  ).toEqual([]);
}

function readBy(program: string, args: string[]) {
  const input = JSON.stringify(DOCUMENTS);
  return JSON.parse(execFileSync(program, args, { input, encoding: "utf8", maxBuffer: 2 ** 28 }));
}

test("a reader of YAML 1.2 reads back what to_yaml writes", () => {
  expectReadBack(DOCUMENTS.map((document) => parse(document)));
});

const python = ["/usr/bin/python3", findProgram("python3")].find(
  (path) => path !== undefined && spawnSync(path, ["-c", "import yaml"]).status === 0,
);
describeWith("PyYAML", python, "PyYAML", () => {
  test("reads back what to_yaml writes", () => expectReadBack(readBy(python!, ["-c", PYTHON])));
});

const ruby = findProgram("ruby");
describeWith("ruby", ruby, "Ruby", () => {
  test("reads back what to_yaml writes", () =>
    expectReadBack(readBy(ruby!, ["-Eutf-8", "-rjson", "-ryaml", "-e", RUBY])));
});
