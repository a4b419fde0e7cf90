import type { VNode } from "preact";
import type { Diagnostic } from "../../../shared/protocol/diagnostic.ts";
import type { Json } from "../../../shared/protocol/json.ts";
import type { Difference } from "../../../shared/protocol/probe.ts";
import type { FieldChange } from "../../../shared/protocol/step-action.ts";
import { Glyph } from "./state.tsx";

/** Leaves out the guard results that say only that the step has to run. */
export function informativeChanges(changes: readonly Difference[] = []): Difference[] {
  return changes.filter(({ field }) => field !== "succeeds" && field !== "holds");
}

export function Changes({
  changes,
}: {
  readonly changes: readonly (FieldChange & { readonly caption?: string })[];
}): VNode {
  return (
    <dl class="changes">
      {changes.map(({ field, from, to, caption }, index) => (
        <div key={index}>
          <dt>{field}</dt>
          <dd>
            <del>{formatValue(from)}</del> → <ins>{formatValue(to)}</ins>{" "}
            {caption && <span class="quiet">{caption}</span>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function formatValue(value: Json | undefined): string {
  if (value === undefined) return "not observed";
  if (value === null) return "none";
  if (typeof value !== "string" || value === "") return JSON.stringify(value);
  return value.replace(/^([0-9a-f]{12})[0-9a-f]{52}$/, "sha256:$1");
}

export function Source({
  firstLine,
  lines,
}: {
  readonly firstLine: number;
  readonly lines: readonly string[];
}): VNode {
  return (
    <pre class="code numbered" tabIndex={0}>
      {lines.map((line, index) => (
        <span key={index} data-line={firstLine + index}>
          {line}
          {"\n"}
        </span>
      ))}
    </pre>
  );
}

export function Diagnostics({ diagnostics }: { readonly diagnostics: readonly Diagnostic[] }): VNode {
  return (
    <>
      {diagnostics.map(({ severity, message, place, suggestion }, index) => (
        <div class="diagnostic" key={index}>
          <p>
            <Glyph state={severity === "error" ? "error" : "may-change"} /> <strong>{severity}:</strong>{" "}
            {message} {suggestion}
          </p>
          {place && <code class="quiet">{`${place.file}:${place.line}:${place.column}`}</code>}
          {place && <Source firstLine={place.line} lines={[place.source]} />}
        </div>
      ))}
    </>
  );
}
