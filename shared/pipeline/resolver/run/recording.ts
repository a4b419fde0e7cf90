import type { Frame, Recording } from "../code/frame.ts";
import { type Declaration, nameOf } from "../declaration.ts";
import { EXEC_TYPE } from "../policy/definition.ts";
import type { Value } from "../values/value.ts";
import type { Pass } from "./pass.ts";

/** Work stands in for size here: large content is not kept from one evaluation to the next. */
const MOST_WORK = 20_000;

export function record(
  pass: Pass,
  title: Value,
  values: readonly Value[],
  run: () => Frame | undefined,
): Recording | undefined {
  const { registry, relations, budget } = pass;
  const [first, written, implied, left] = [
    registry.all.length,
    relations.written.length,
    relations.implied.length,
    budget.left,
  ];
  const frame = run();
  if (frame === undefined || pass.incomplete || left - budget.left > MOST_WORK) return undefined;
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
    relations: [...relations.written.slice(written), ...relations.implied.slice(implied)].map(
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
  { registry, budget }: Pass,
  recording: Recording,
  owner: Declaration,
  values: readonly Value[],
): boolean {
  const taken = registry.named(EXEC_TYPE);
  return (
    recording.title === nameOf(owner) &&
    recording.values.every(
      (value, index) => value === values[index] || owner.site?.arguments[index]?.relation !== undefined,
    ) &&
    recording.work <= budget.left &&
    registry.hasRoom(recording.execs.length, owner) &&
    recording.execs.every(({ names }) => !taken.has(names[0] ?? ""))
  );
}

export function repeat(pass: Pass, { slots, work, execs, relations }: Recording, owner: Declaration): void {
  pass.budget.charge(work);
  const declared = execs.map(({ definition, names, site, exec }) => {
    const declaration = pass.registry.add(definition, names, { owner, item: undefined, site, values: [] });
    declaration.exec = exec;
    pass.listing.add(declaration);
    return declaration;
  });
  const frame = { slots, outer: undefined, run: pass, owner, item: undefined };
  for (const { argument, value, subjects } of relations) {
    const all = subjects.length === declared.length;
    pass.relations.push({
      argument,
      value,
      frame,
      subjects: all ? declared : declared.filter((_, index) => subjects.includes(index)),
    });
  }
}
