import type { Definition } from "../binder/definition.ts";
import type {
  DetachedFrame,
  Effect,
  Evaluate,
  Frame,
  Site,
  SiteCache,
  EvaluatedStatement,
} from "../compiler/frame.ts";
import { isImplied } from "../declaration.ts";
import type { NodeRead } from "../functions/inputs.ts";
import type { Value } from "../values/value.ts";

/** Notes what one execution of a body reads and does, for the define cache. */
export class Recorder {
  readonly reads: NodeRead[] = [];
  readonly effects: Effect[] = [];
  /** The work of realizing what the body has declared. */
  innerWork = 0;
  discarded = false;
  /** The constants that the body has read. */
  constants: Set<Definition> | undefined;

  /** The body did something that an expansion cannot hold. */
  discard(): void {
    this.discarded = true;
  }

  /** Returns the statement with a site of its own, which will cache what just this statement declares. */
  addStatement(
    { site, names, values }: EvaluatedStatement,
    frame: Frame,
    cache: SiteCache,
  ): EvaluatedStatement {
    const effect = {
      kind: "statement",
      site: copyOf(site, cache),
      names,
      values,
      frame: detached(frame),
    } as const;
    this.effects.push(effect);
    return effect;
  }
}

function copyOf(site: Site, cache: SiteCache): Site {
  const implied = site.syntax.arguments.map(isImplied);
  const compiled = implied.includes(true)
    ? site.arguments.map((each, index) => (implied[index] ? evaluatedOnce(each) : each))
    : site.arguments;
  return { ...site, arguments: compiled, cache };
}

function detached({ slots, item, outer }: Frame): DetachedFrame {
  return { slots, item, outer: outer && detached(outer) };
}

/** An implied relationship that reads only the cached slots has the same references on every node. */
function evaluatedOnce(evaluate: Evaluate): Evaluate {
  let known: { readonly value: Value; readonly work: number } | undefined;
  return (frame) => {
    const { evaluation } = frame;
    const { budget, inputUses } = evaluation;
    const { left } = budget;
    if (known !== undefined && known.work <= left) {
      budget.charge(known.work);
      return known.value;
    }
    const value = evaluate(frame);
    if (evaluation.inputUses === inputUses) known = { value, work: left - budget.left };
    return value;
  };
}
