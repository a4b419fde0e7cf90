import { append } from "../multimap.ts";
import {
  type Declaration,
  enclosing,
  isInternal,
  referenceTo,
  type Relationship,
} from "../resolver/declaration.ts";
import { sidesOf } from "./graph.ts";

/** Finds the execs that a change refreshes, through `notify` and `subscribe`. */
export class RefreshIndex {
  /** For each declaration, those that a change inside it notifies. */
  readonly #notified = new Map<Declaration, (readonly Declaration[])[]>();
  readonly #declarations: readonly Declaration[];
  #knownReceivers: ReadonlyMap<Declaration, readonly Declaration[]> | undefined;
  #byReference: ReadonlyMap<string, readonly Declaration[]> | undefined;

  constructor(declarations: readonly Declaration[], relationships: readonly Relationship[]) {
    this.#declarations = declarations;
    for (const relationship of relationships) {
      if (
        relationship.argument.relationship !== "notify" &&
        relationship.argument.relationship !== "subscribe"
      )
        continue;
      const { earlier: senders, later: notified } = sidesOf(relationship);
      for (const sender of senders) append(this.#notified, sender, notified);
    }
  }

  /** Whether nothing notifies anything. */
  get isEmpty(): boolean {
    return this.#notified.size === 0;
  }

  /** The `refresh_only` execs that a change by this exec refreshes. */
  by(exec: Declaration): Declaration[] {
    return [...new Set(this.notifiedBy(exec).flatMap((notified) => this.#receivers.get(notified) ?? []))];
  }

  /** The declarations that a change by this exec notifies. */
  notifiedBy(exec: Declaration): Declaration[] {
    if (this.isEmpty) return [];
    const senders = enclosing(exec, (inner) => !isHelper(inner));
    return [...senders].flatMap((sender) => this.#notified.get(sender)?.flat() ?? []);
  }

  /** The `refresh_only` execs that a refresh of these declarations reaches. Those that are not declared have none. */
  reachedThrough(references: readonly string[]): Declaration[] {
    if (references.length === 0) return [];
    const named = (this.#byReference ??= new Map(
      [...this.#receivers].flatMap(([outer, receivers]) =>
        outer.names.map((name) => [referenceTo(outer, [name]), receivers] as const),
      ),
    ));
    return [...new Set(references.flatMap((reference) => named.get(reference) ?? []))];
  }

  /** For each declaration, the `refresh_only` execs that a refresh of it reaches. */
  get #receivers(): ReadonlyMap<Declaration, readonly Declaration[]> {
    return (this.#knownReceivers ??= receiversIn(this.#declarations));
  }
}

function receiversIn(declarations: readonly Declaration[]): Map<Declaration, Declaration[]> {
  const receivers = new Map<Declaration, Declaration[]>();
  for (const declaration of declarations) {
    const refreshOnly = declaration.exec?.refreshOnly;
    if (!refreshOnly) continue;
    for (const outer of refreshOnly === "direct" ? [declaration] : enclosing(declaration))
      append(receivers, outer, declaration);
  }
  return receivers;
}

/**
 * A private type that standard types share, such as the package index. Its changes notify none of its
 * owners' targets.
 */
function isHelper(declaration: Declaration): boolean {
  const { name, syntax } = declaration.definition;
  return isInternal(declaration) && syntax.form === "multiple" && name.includes("::");
}
