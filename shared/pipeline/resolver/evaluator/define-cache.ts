import type { Frame, CachedExpansion } from "../compiler/frame.ts";
import { type Declaration, nameOf } from "../declaration.ts";
import { EXEC_TYPE } from "../policy/definition.ts";
import type { Value } from "../values/value.ts";
import type { EvaluatorState } from "./state.ts";

/** Work stands in for size here: large content is not kept from one evaluation to the next. */
const MAX_WORK = 20_000;

export function record(
  evaluator: EvaluatorState,
  title: Value,
  values: readonly Value[],
  run: () => Frame | undefined,
): CachedExpansion | undefined {
  const { registry, relationships, budget } = evaluator;
  const [first, written, implied, left] = [
    registry.all.length,
    relationships.written.length,
    relationships.implied.length,
    budget.left,
  ];
  const frame = run();
  if (frame === undefined || evaluator.incomplete || left - budget.left > MAX_WORK) return undefined;
  return {
    title,
    values,
    slots: frame.slots,
    work: left - budget.left,
    execs: registry.all
      .slice(first)
      .flatMap(({ definition, names, site, exec }) =>
        site && exec ? [{ definition, names, site, exec }] : [],
      ),
    relationships: [...relationships.written.slice(written), ...relationships.implied.slice(implied)].map(
      ({ argument, value, subjects }) => ({
        argument,
        value,
        subjects: subjects.map(({ id }) => id - first),
      }),
    ),
  };
}

/** Whether repeating gives what running would. Whatever might end in a diagnostic is left to the body. */
export function canRepeat(
  { registry, budget }: EvaluatorState,
  recording: CachedExpansion,
  owner: Declaration,
  values: readonly Value[],
): boolean {
  const taken = registry.named(EXEC_TYPE);
  return (
    recording.title === nameOf(owner) &&
    recording.values.every(
      (value, index) => value === values[index] || owner.site?.arguments[index]?.relationship !== undefined,
    ) &&
    recording.work <= budget.left &&
    registry.hasRoom(recording.execs.length, owner) &&
    recording.execs.every(({ names }) => !taken.has(names[0] ?? ""))
  );
}

export function repeat(
  evaluator: EvaluatorState,
  { slots, work, execs, relationships }: CachedExpansion,
  owner: Declaration,
): void {
  evaluator.budget.charge(work);
  const declared = execs.map(({ definition, names, site, exec }) => {
    const declaration = evaluator.registry.add(definition, names, {
      owner,
      item: undefined,
      site,
      values: [],
    });
    declaration.exec = exec;
    evaluator.declarationList.add(declaration);
    return declaration;
  });
  const frame = { slots, outer: undefined, evaluation: evaluator, owner, item: undefined };
  for (const { argument, value, subjects } of relationships) {
    const all = subjects.length === declared.length;
    evaluator.relationships.push({
      argument,
      value,
      frame,
      subjects: all ? declared : declared.filter((_, index) => subjects.includes(index)),
    });
  }
}
