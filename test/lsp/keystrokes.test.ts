import { expect, test } from "vitest";
import { complete } from "../../services/lsp/features/completion.ts";
import { definitionsAt } from "../../services/lsp/features/definition.ts";
import { hoverAt } from "../../services/lsp/features/hover.ts";
import { SourceFile } from "../../shared/pipeline/diagnostics/span.ts";
import { DraftChecker } from "../../shared/pipeline/draft/drafts.ts";
import { Manual } from "../../shared/reference/manual.ts";

const TYPED = `const $ports = { for $i in range(2): "p$i" => 80 + $i }

function url($host: string, $tls = true) {
  if !$tls {
    return "http://\${lower($host)}"
  }
  return 'https://' + $host
}

define single site($name, $kind: 'a' | [number] = 'a') {
  for $key, $port in $ports {
    exec { "$name $key":
      * => { 'cwd' => '/' },
      depends => [exec['first'], exec[]],
    }
  }
}

node 'web-*', default {
  if $facts.os.id == 'debian' {
    include 'below'
  } else if false {
    $a = $node.name ?? url('b') /* why */
  }
}
`;
const BELOW = "\nclass below {\n  exec { 'first': typo => 1 }\n}\n";

test("at each key of a manifest that is typed, all questions have answers, and what is below is checked", async () => {
  const checker = new DraftChecker(new Map([["stdlib/edition", Buffer.from("2")]]));
  const manual = new Manual();
  const missed: string[] = [];
  for (let offset = 0; offset <= TYPED.length; offset++) {
    const text = TYPED.slice(0, offset) + BELOW;
    const { policy, diagnostics } = await checker.check(new Map([["a.ms", Buffer.from(text)]]));
    const caret = { policy, manual, file: new SourceFile("a.ms", text), offset };
    for (const ask of [complete, hoverAt, definitionsAt]) ask(caret);
    const isInComment = text.includes("/*") && !text.includes("*/");
    if (!isInComment && !diagnostics.some(({ message }) => message === "exec has no argument typo."))
      missed.push(TYPED.slice(0, offset).split("\n").at(-1)!);
  }
  expect(missed).toEqual([]);
});
