import {
  AssignTag,
  type Context,
  type Emitter,
  evalToken,
  ForTag,
  type Hash,
  type Liquid as Engine,
  TablerowTag,
  type Token,
  toValue,
  toValueSync,
  TypeGuards,
  UndefinedVariableError,
  type Value,
} from "liquidjs";
import { numberIn, SecretPlaceholder, unsuitable } from "./values.ts";

/** Replaces the tags that would take a wrong value for an empty one. */
export function registerStrictTags(engine: Engine): void {
  engine.registerTag("assign", StrictAssign);
  engine.registerTag("for", StrictFor);
  engine.registerTag("tablerow", StrictTablerow);
}

/** Liquid's own assigns `nil` for an undefined variable. Here the new one is undefined too, and fails where that would. */
class StrictAssign extends AssignTag {
  readonly #name = [...this.localScope()][0]?.content ?? "";
  readonly #value = [...this.arguments()][0] as Value;
  readonly #isLenient = mayStartFromNil(this.#name, this.#value);

  override *render(context: Context): Generator<unknown, void, unknown> {
    let value: unknown;
    try {
      value = yield this.#value.value(context, this.#isLenient);
    } catch (error) {
      if (!(error instanceof UndefinedVariableError) || this.#value.filters.length > 0) throw error;
    }
    (context.bottom() as Record<string, unknown>)[this.#name] = value;
  }
}

/** A condition, `[]`, and a variable that collects, as in `assign n = n | plus: 1`. */
function mayStartFromNil(name: string, { initial, filters }: Value): boolean {
  if (initial.postfix.length > 1) return true;
  const input = initial.postfix[0]?.getText() ?? "";
  return input.startsWith("[]") || (input === name && filters.length > 0);
}

class StrictFor extends ForTag {
  override render(context: Context, emitter: Emitter): ReturnType<ForTag["render"]> {
    checkLoop(this.name, this.collection, this.hash, context);
    return super.render(context, emitter);
  }
}

class StrictTablerow extends TablerowTag {
  override render(context: Context, emitter: Emitter): ReturnType<TablerowTag["render"]> {
    checkLoop(this.name, this.collection, this.args, context);
    return super.render(context, emitter);
  }
}

function checkLoop(tag: string, collection: Token, { hash }: Hash, context: Context): void {
  for (const [name, token] of Object.entries(hash))
    if (token !== undefined && token.getText() !== "continue") checkNumber(name, token, context);
  if (TypeGuards.isRangeToken(collection)) {
    for (const bound of [collection.lhs, collection.rhs]) checkNumber("a range", bound, context);
    return;
  }
  const value = valueOf(collection, context);
  if (typeof value === "number" || value === true || value instanceof SecretPlaceholder)
    throw unsuitable(tag, "an array, a map or a range", value, collection);
}

function checkNumber(user: string, token: Token, context: Context): void {
  const value = valueOf(token, context);
  if (numberIn(value) === undefined) throw unsuitable(user, "a number", value, token);
}

function valueOf(token: Token, context: Context): unknown {
  return toValue(toValueSync(evalToken(token, context)));
}
