import type { SourceFile, Span } from "../../../shared/pipeline/diagnostics/span.ts";
import type { Definition } from "../../../shared/pipeline/resolver/binder/definition.ts";
import type { CompiledPolicy } from "../../../shared/pipeline/resolver/policy/compiled-policy.ts";
import type { Manual } from "../../../shared/reference/manual.ts";

/** A position in a manifest, and all that a question about it may draw on. */
export interface Caret {
  readonly policy: CompiledPolicy;
  readonly manual: Manual;
  readonly file: SourceFile;
  readonly offset: number;
}

/** The last definition that starts before it. One that is never closed reaches further than its span. */
export function definitionAround({ policy, file, offset }: Caret): Definition | undefined {
  return policy.definitions.own.findLast(
    ({ syntax }) => syntax.file.path === file.path && syntax.start <= offset,
  );
}

/** The end counts, since the caret stands there after a name has been typed. */
export function touches({ offset }: Caret, { start, end }: Span): boolean {
  return start <= offset && offset <= end;
}
