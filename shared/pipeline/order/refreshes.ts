import { append } from "../multimap.ts";
import { type Declaration, enclosing, isInternal, type Relationship } from "../resolver/declaration.ts";
import { sidesOf } from "./graph.ts";

/** Who refreshes whom. */
export class RefreshIndex {
  /** The declarations that a change inside each one notifies. */
  readonly #notified = new Map<Declaration, (readonly Declaration[])[]>();
  /** The `refresh_only` execs that a refresh of each declaration reaches. */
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

/** Work that standard types share, such as refreshing a package index, is no change to any one of them. */
function isHelper(declaration: Declaration): boolean {
  const { name, syntax } = declaration.definition;
  return isInternal(declaration) && syntax.form === "multiple" && name.includes("::");
}
