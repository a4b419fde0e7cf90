import { append } from "../multimap.ts";
import { type Declaration, enclosing, isInternal, type Relationship } from "../resolver/declaration.ts";
import { sidesOf } from "./graph.ts";

/** Finds the execs that a change refreshes, through `notify` and `subscribe`. */
export class RefreshIndex {
  /** For each declaration, those that a change inside it notifies. */
  readonly #notified = new Map<Declaration, (readonly Declaration[])[]>();
  /** For each declaration, the `refresh_only` execs that a refresh of it reaches. */
  readonly #receivers = new Map<Declaration, Declaration[]>();

  constructor(declarations: readonly Declaration[], relationships: readonly Relationship[]) {
    for (const relationship of relationships) {
      if (
        relationship.argument.relationship !== "notify" &&
        relationship.argument.relationship !== "subscribe"
      )
        continue;
      const { earlier: senders, later: notified } = sidesOf(relationship);
      for (const sender of senders) append(this.#notified, sender, notified);
    }
    for (const declaration of this.#notified.size > 0 ? declarations : []) {
      const refreshOnly = declaration.exec?.refreshOnly;
      if (!refreshOnly) continue;
      for (const outer of refreshOnly === "direct" ? [declaration] : enclosing(declaration)) {
        append(this.#receivers, outer, declaration);
      }
    }
  }

  /** The `refresh_only` execs that a change by this exec refreshes. */
  by(exec: Declaration): Declaration[] {
    if (this.#notified.size === 0) return [];
    const refreshed = new Set<Declaration>();
    for (const sender of enclosing(exec, (inner) => !isHelper(inner))) {
      for (const notified of this.#notified.get(sender)?.flat() ?? []) {
        for (const receiver of this.#receivers.get(notified) ?? []) refreshed.add(receiver);
      }
    }
    return [...refreshed];
  }
}

/**
 * A private type that standard types share, such as the package index. Its changes notify none of its
 * owners' targets.
 */
function isHelper(declaration: Declaration): boolean {
  const { name, syntax } = declaration.definition;
  return isInternal(declaration) && syntax.form === "multiple" && name.includes("::");
}
