import { SourceFile, type Span } from "../../../shared/pipeline/diagnostics/span.ts";
import type { Definition } from "../../../shared/pipeline/resolver/binder/definition.ts";
import { type Caret, definitionAround } from "./caret.ts";
import { entriesAt } from "./data.ts";
import { subjectAt } from "./subject.ts";

/** Where the name at a caret is defined. For a class's parameter, that includes each data file that sets it. */
export function definitionsAt(caret: Caret): readonly Span[] {
  const subject = subjectAt(caret);
  if (subject === undefined) return [];
  switch (subject.kind) {
    case "node":
      return [];
    case "data":
      return entriesAt(caret.policy, subject.keys).map(({ span }) => span);
    case "files":
      return subject.paths.map((path) => ({ file: new SourceFile(path, ""), start: 0, end: 0 }));
    case "argument":
      return subject.definitions.flatMap((definition) => {
        const name = definition.parameters.get(subject.use.key)?.name;
        return name ? withData(caret, definition, name) : [];
      });
    default:
      return (subject.definedAt ?? []).flatMap((name) => withData(caret, definitionAround(caret), name));
  }
}

function withData({ policy }: Caret, definition: Definition | undefined, name: Span): Span[] {
  const parameter = definition?.syntax.parameters.find((each) => each.name === name);
  if (parameter === undefined || definition?.syntax.form !== "class") return [name];
  return [name, ...entriesAt(policy, [definition.name, parameter.name.text]).map(({ span }) => span)];
}
