import type { VNode } from "preact";
import { TruncatedList } from "./lists.tsx";

const DIFF_CLASSES: ReadonlyMap<string | undefined, string> = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "hunk"],
]);

export function Diff({ text }: { readonly text: string }): VNode {
  const hunks = text.replace(/^--- .*\n\+\+\+ .*\n/, "").replace(/\n$/, "");
  // A carriage return may be the whole difference.
  const lines = hunks.replaceAll("\r", "␍").split("\n");
  return (
    <pre class="code diff" tabIndex={0}>
      <TruncatedList items={lines} initial={300}>
        {(line) => (
          <span class={DIFF_CLASSES.get(line[0])}>
            {line}
            {"\n"}
          </span>
        )}
      </TruncatedList>
    </pre>
  );
}
