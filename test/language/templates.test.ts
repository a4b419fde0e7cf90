import { describe, expect, test } from "vitest";
import { outcomeOf } from "../../shared/pipeline/diagnostics/error.ts";
import { SourceFile } from "../../shared/pipeline/diagnostics/span.ts";
import { editionOf } from "../../shared/pipeline/edition.ts";
import { Liquid } from "../../shared/pipeline/resolver/engines/liquid/liquid.ts";
import { Budget } from "../../shared/pipeline/resolver/values/budget.ts";
import { fromJson } from "../../shared/pipeline/resolver/values/json.ts";
import { libraryOf } from "./support.ts";

const FIRST = new Liquid(editionOf(libraryOf({}, "1")));
const TODAY = new Liquid(editionOf(libraryOf()));

const VARIABLES = fromJson({
  l: ["a", "b", "c"],
  m: { k: 1 },
  copy: { k: 1 },
  hosts: [
    { name: "x", port: 80, ram: "4G", tls: true },
    { name: "y", port: 443, ram: "8G" },
  ],
  n: 3,
  zero: 0,
  size: "4G",
  major: "12",
  nothing: null,
  off: false,
  test: "x, off",
});

/** The text, or the part of the template that the error marks. */
function shown(template: string, work: (file: SourceFile) => unknown) {
  const outcome = outcomeOf(() => work(new SourceFile("t", template)));
  if (outcome.ok) return outcome.value;
  const { column, length } = outcome.diagnostics[0].place!;
  return `«${outcome.diagnostics[0].place!.source.slice(column - 1, column - 1 + length)}»`;
}

function rendered(liquid: Liquid, template: string) {
  return shown(template, (file) =>
    liquid.render(file, VARIABLES, { budget: new Budget(), span: { file, start: 0, end: 0 } }),
  );
}

describe("what the text shows to be misread is refused with no variables", () => {
  test.each([
    ["{% if 'root' in l %}y{% endif %}", "y", "in l"],
    ["{% if 'a' not in l %}y{% endif %}", "y", "not in l"],
    ["{% if n is not defined %}y{% endif %}", "y", "is not defined"],
    ["{% if off %}{% elsif n is even %}y{% endif %}", "y", "is even"],
    ["{% unless n is even %}y{% endunless %}", "", "is even"],
    ["{% if n == not 1 %}y{% endif %}", "", "not 1"],
    ["{% if 1 < n < 5 %}y{% endif %}", "", "< 5"],
    ["{% if n <> 1 %}y{% endif %}", "", "> 1"],
    ["{% if n and %}y{% endif %}", "", " "],
    ["{% if n, off %}y{% endif %}", "y", ", off"],
    ["{% if size == \u20184G\u2019 %}y{% endif %}", "", "\u20184G\u2019"],
    ["{% if n\u200b %}y{% endif %}", "", "n\u200b"],
    ["{% if off == False %}y{% endif %}", "", "False"],
    ["{% if major == 1.2.3 %}y{% endif %}", "", "1.2.3"],
    ["{% if size == '4G %}y{% endif %}", "", "'4G"],
    ["{% for x in l if x != 'a' %}{{ x }}{% endfor %}", "abc", "if x != 'a'"],
    ["{% for x in l | reverse %}{{ x }}{% endfor %}", "abc", "| reverse"],
    ["{% for x in l limt: 1 %}{{ x }}{% endfor %}", "abc", "limt: 1"],
    ["{% for x in l limit=1 %}{{ x }}{% endfor %}", "a", "=1"],
    ["{% for x in l reversed: false %}{{ x }}{% endfor %}", "cba", ": false"],
    ["{% for x in l %}{{ x }}{% break if off %}{% endfor %}", "a", "if off"],
    ["{% for x in l %}{% continue unless n %}{{ x }}{% endfor %}", "", "unless n"],
    ["{% for x in l %}{% unless loop.last %},{% endunless %}{% endfor %}", ",,,", "loop.last"],
    ["{% tablerow x in nothing if x %}{% endtablerow %}", "", "if x"],
    ["{% case n %}{% when 1 3 %}y{% endcase %}", "", "3"],
    ["{% case n %}{% when 1 and 3 %}y{% endcase %}", "", "and 3"],
    ["{% case n %}x{% when 3 %}y{% endcase %}", "y", "x"],
    ["{% case n %}{% else %}x{% when 3 %}y{% endcase %}", "xy", "{% when 3 %}"],
    ["{% unless n %}{% else if off %}y{% endunless %}", "y", "if off"],
    ["{% unless n %}{% else %}x{% else %}y{% endunless %}", "x", "{% else %}"],
    ["{% capture x | upcase %}a{% endcapture %}{{ x }}", "a", "| upcase"],
    ["{% increment i by 2 %}", "0", "by 2"],
    ["{% cycle 'a' 'b' %}", "a", "'b'"],
    ["{% assign x = ['a', 'b'] %}{{ x }}", "", ", 'b']"],
    ["{% assign x = 1 if off else 2 %}{{ x }}", "1", "if off else 2"],
    ["{% liquid\n  # a note\n  echo 1 2\n%}", "1", "2"],
    ["{{ n +1 }}", "3", "+1"],
    ["{{ l[n -3] }}", "«l[n -3]»", "-3]"],
    ["{{ l ['n'] }}", "abc", "['n']"],
    ["{{ n, size }}", "3", ", size"],
    ["{{ n. }}", "3", " "],
    ["{{ 0644 }}", "644", "0644"],
    ["{{ 9007199254740993 }}", "9007199254740992", "9007199254740993"],
    ["{{ 'a.b' | replace: '.', '\\.' }}", "a.b", "\\."],
    ["{{ size | downcase, n }}", "4g", ", n"],
    ["{{ size | downcase: true }}", "4g", "true"],
    ["{{ size | replace: 'G', 'g', 1 }}", "4g", "1"],
    ["{{ l | sort: reverse: true }}", "abc", "sort: reverse:"],
    ["{{ n | at_least }}", "3", "at_least"],
    ["{{ '4G' | times: 2 }}", "0", "'4G'"],
    ["{{ n | plus: 'one' }}", "3", "'one'"],
    ["{{ n | divided_by: 0 }}", "Infinity", "0"],
    ["{{ n | modulo: 0 }}", "NaN", "0"],
    ["{{ hosts | where: 'port > 80' | size }}", "2", "'port > 80'"],
    [`{{ l | has_exp: 'x', "x l" }}`, "true", `"x l"`],
  ])("%s", (template, inFirstEdition, marked) => {
    expect(shown(template, (file) => TODAY.parse(file))).toBe(`«${marked}»`);
    expect(rendered(FIRST, template)).toBe(inFirstEdition);
  });
});

test("keys inside keys end in an error at any depth", () => {
  for (const depth of [500, 2000, 3000, 4000, 6000, 20_000])
    expect(rendered(TODAY, `{{ ${"a[".repeat(depth)}0${"]".repeat(depth)} }}`)).toMatch(/^«/);
});

describe("a value that would be misread is refused", () => {
  test.each([
    ["{{ size | times: 2 }}", "0", "times: 2"],
    ["{{ nothing | times: 2 }}", "0", "times: 2"],
    ["{{ nothing | minus: 512 }}", "-512", "minus: 512"],
    ["{{ hosts | map: 'typo' | join: ',' }}", ",", "join: ','"],
    ["{{ hosts | map: 'tls' | reverse | json }}", "[null,true]", "json"],
    ["{{ hosts | map: 'tls' }}", "true", "{{ hosts | map: 'tls' }}"],
    ["{{ l | minus: 1 }}", "-1", "minus: 1"],
    ["{{ n | minus: off }}", "3", "minus: off"],
    ["{{ size | round }}", "0", "round"],
    ["{{ n | divided_by: zero }}", "Infinity", "divided_by: zero"],
    ["{{ zero | divided_by: zero }}", "NaN", "divided_by: zero"],
    ["{{ 9007199254740991 | plus: 2 }}", "9007199254740992", "plus: 2"],
    ["{{ size | to_integer }}", "NaN", "to_integer"],
    ["{{ hosts | sum: 'ram' }}", "0", "sum: 'ram'"],
    ["{{ 'abc' | slice: size }}", "a", "slice: size"],
    ["{{ m | first }}", "", "first"],
    ["{{ hosts | join: ',' }}", "[object Object],[object Object]", "join: ','"],
    ["{{ 'a' | append: m }}", "a[object Object]", "append: m"],
    ["{{ m | upcase }}", "[OBJECT OBJECT]", "upcase"],
    ["{{ hosts | sort | size }}", "2", "sort"],
    ["{{ hosts | group_by: 'name' | first | strip }}", "[object Object]", "strip"],
    ["{% capture x %}{{ m }}{% endcapture %}{{ x }}", "[object Object]", "{{ m }}"],
    ["{{ l | has_exp: 'x', test }}", "true", "has_exp: 'x', test"],
    ["{% assign x = typo %}{{ x }}", "", "x"],
    ["{% assign x = typo | upcase %}{{ x }}", "", "typo"],
    ["{% assign n = typo %}{% for x in n %}{% endfor %}", "", "n"],
    ["{% if size > 2 %}y{% endif %}", "", "{% if size > 2 %}"],
    ["{% if l > 2 %}y{% endif %}", "", "{% if l > 2 %}"],
    ["{% if n contains 3 %}y{% endif %}", "", "{% if n contains 3 %}"],
    ["{% for i in n %}y{% endfor %}", "", "n"],
    ["{% for i in (1..size) %}y{% endfor %}", "", "size"],
    ["{% for x in l limit: nothing %}y{% endfor %}", "", "nothing"],
    ["{% tablerow x in l offset: size limit: 1 %}{% endtablerow %}", "", "size"],
  ])("%s", (template, inFirstEdition, marked) => {
    expect(rendered(TODAY, template)).toBe(`«${marked}»`);
    expect(rendered(FIRST, template)).toBe(inFirstEdition);
  });
});

describe("a wrong result is corrected", () => {
  test.each([
    ["{% if m contains 'k' %}y{% endif %}", "", "y"],
    ["{% if m == copy %}y{% endif %}", "", "y"],
    ["{% if m != copy %}y{% endif %}", "y", ""],
    ["{% assign all = '' | split: '' | push: m %}{% if all contains copy %}y{% endif %}", "", "y"],
    ["{% if missing < 5 %}y{% endif %}", "y", ""],
    ["{{ missing | default: nil | json }}", "{}", "null"],
    ["{{ l | push: nil | join: '' }}", "abc[object Object]", "abc"],
    ["{% if '/dev/null' contains missing %}y{% endif %}", "y", ""],
    ["{{ 3.7 | to_integer }}", "3.7", "3"],
    ["{{ l | slice: '1', 1 }}", "bc", "b"],
  ])("%s", (template, inFirstEdition, today) => {
    expect([rendered(FIRST, template), rendered(TODAY, template)]).toEqual([inFirstEdition, today]);
  });
});

describe("sound Liquid renders alike in every edition", () => {
  test.each([
    ["{% if not off and n >= 3 or missing %}y{% else %}n{% endif %}", "y"],
    ["{% if not l contains 'z' and n!=1 %}y{% endif %}", "y"],
    ["{% if missing and missing > 1 %}{% elsif major > 9 and 'b' > 'a' %}y{% endif %}", "y"],
    ["{% if nothing == nil and l != empty and '' == blank and hosts[0] != hosts[1] %}y{% endif %}", "y"],
    [
      "{% for h in hosts %}{% assign tls = h.tls %}{% if tls %}y{% endif %}{{ tls | default: 0 }}{% endfor %}",
      "ytrue0",
    ],
    ["{% assign x = l[7] %}{% assign y = missing == 1 or x %}{{ y }}", "false"],
    ["{% assign z = [] %}{% for x in z %}.{% endfor %}{% assign z = z | concat: l %}{{ z | join }}", "a b c"],
    [
      "{% for x in l %}{% assign c = c | plus: 1 %}{% assign t = t | append: x %}{% endfor %}{{ c }}{{ t }}",
      "3abc",
    ],
    ["{{ nil | plus: 1 }} {{ n | plus: nothing | minus: nothing }} {{ nothing | at_least: 2 }}", "1 3 2"],
    ["{{ hosts | map: 'tls' | compact | join }} {{ hosts | map: 'none' | compact | size }}", "true 0"],
    ["{% if l | size %}y{% endif %}", "y"],
    [
      "{% assign order = 1 %}{% assign notes = 2 %}{% assign 2fa = 3 %}{{ order }}{{ notes }}{{ 2fa }}",
      "123",
    ],
    ["{% assign x = missing | default: 1 %}{{ x }}{{ off | default: 1, allow_false: true }}", "1false"],
    ["{% for x in l reversed limit:2, offset: 1 %}{{ x }}{% else %}none{% endfor %}", "cb"],
    ["{% for x in l limit: 1 %}{% endfor %}{% for x in l offset: continue %}{{ x }}{% endfor %}", "bc"],
    ["{% for i in ( 1 .. l.size ) %}{{ i }}{% endfor %}{{ (1..n) | join: '-' }}", "1231-2-3"],
    ["{% for pair in m %}{{ pair[0] }}={{ pair.last }}{% endfor %}{% for x in nothing %}{% endfor %}", "k=1"],
    ["{% for loop in m %}{{ loop.first }}{% endfor %}", "k"],
    ["{% case n %}\n{% # a note %}{% when 1, 2 or 3 %}y{% else %}n{% endcase %}", "y"],
    [
      "{% for x in l %}{% cycle 'g': 1, 2 %}{% if off %}{% else %}.{% endif %}{% else %}{% endfor %}",
      "1.2.1.",
    ],
    ["{% capture 'x' %} 4\n{% endcapture %}{{ x | times: 1.50 }}{{ major | plus: -2 }}", "610"],
    ["{{ 7 | divided_by: 2 }} {{ 7 | divided_by: 2, true }} {{ 2.345 | round: 1 }}", "3.5 3 2.3"],
    [`{{ m['k'] }}{{ m[ "k" ] }}{{ ['n'] }}{{ l[-1] }}{{ hosts[m.k].name }}{{ 'abc'.size }}`, "113cy3"],
    ["{{ 'it\\'s \\\\ \\u00e5}}\\n' }}", "it's \\ å}}\n"],
    [
      "{{ hosts | where: 'port', 80 | map: 'name' | join }}{{ hosts | sum: 'port' }}{{ m | json }}",
      'x523{"k":1}',
    ],
    [
      "{{ hosts | where_exp: 'h', 'h.port > 80' | size }}{{ hosts | group_by: 'ram' | map: 'name' }}",
      "14G8G",
    ],
    ["{% comment any words %}{% if a in b %}{% comment %}{% endcomment %}{{ a b }}{% endcomment %}", ""],
    [
      "{% raw %}{{ a if b }}{% if a in b %}{% endraw %} {{- n -}} {%- echo n -%} .",
      "{{ a if b }}{% if a in b %}33.",
    ],
    ["{% liquid\n  assign x = n | plus: 1\n  if x > 3\n    echo x\n  endif\n%}", "4"],
  ])("%s", (template, text) => {
    expect([rendered(FIRST, template), rendered(TODAY, template)]).toEqual([text, text]);
  });
});
