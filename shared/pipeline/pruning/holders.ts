import { isSecretText } from "../../protocol/content.ts";
import { canonicalJson, type Json } from "../../protocol/json.ts";
import { EXEC_KIND, type Holder, kindNameOf, type Thing, type Undo } from "../../protocol/ledger.ts";
import type { Order } from "../order/order.ts";
import {
  type Declaration,
  enclosing,
  type Exec,
  isInternal,
  referenceTo,
  writtenAs,
} from "../resolver/declaration.ts";
import type { ResolvedPolicy } from "../resolver/resolve.ts";
import type { Declared } from "./declared.ts";

/** What the ledger is to keep of a thing's declaration. */
export function holderOf(
  thing: Thing,
  { execs }: Declared,
  { kept, references }: ResolvedPolicy,
  { refreshes }: Order,
): Holder {
  const first = execs[0];
  const { written, names } = writtenAs(first);
  const [name, other] = names;
  const declaration =
    written.site && name !== undefined && other === undefined
      ? references.of(written.site, name)
      : referenceTo(written, names);
  // This runs for each entry of each node, and most declarations say none of the rest.
  if (isInternal(first) && execs.length === 1 && kept.size === 0 && refreshes.isEmpty) return { declaration };
  const keep = execs.some((exec) => isKept(exec, kept));
  const notified = execs.flatMap((exec) => refreshes.notifiedBy(exec));
  // An exec also holds the things that its guards name, and may never have run.
  const undo = first.exec && kindNameOf(thing) === EXEC_KIND ? undoOf(first.exec) : undefined;
  const notifies = [
    ...new Set(notified.flatMap((each) => each.names.map((name) => referenceTo(each, [name])))),
  ];
  return {
    declaration,
    ...(keep && { keep }),
    ...(notifies.length > 0 && { notifies }),
    ...(undo && { undo }),
  };
}

export function isSameHolder(a: Holder, b: Holder): boolean {
  return (
    a.declaration === b.declaration &&
    a.keep === b.keep &&
    isSameData(a.notifies, b.notifies) &&
    isSameData(a.undo, b.undo)
  );
}

export function isSameData(a: object | undefined, b: object | undefined): boolean {
  return (
    a === b || (a !== undefined && b !== undefined && canonicalJson(a as Json) === canonicalJson(b as Json))
  );
}

function isKept(exec: Declaration, kept: ReadonlySet<Declaration>): boolean {
  return exec.exec?.keep === true || (kept.size > 0 && [...enclosing(exec)].some((outer) => kept.has(outer)));
}

function undoOf({ undo: command, guards, refreshOnly, options }: Exec): Undo | undefined {
  if (command === undefined) return undefined;
  const { cwd, user, timeoutMs, sensitive } = options;
  const env = Object.entries(options.env ?? {}).flatMap(([name, value]) =>
    isSecretText(value) ? [] : [[name, value] as const],
  );
  // One such guard says whether the effect lasts. Of several, any one is enough to skip the exec.
  const [effect, ...others] = guards.filter(({ mode }) => mode === "unless");
  const isTelling = effect && others.length === 0 && !refreshOnly && !effect.probe.startsWith("sealed=");
  return {
    command,
    ...(env.length > 0 && { env: Object.fromEntries(env) }),
    ...(cwd !== undefined && { cwd }),
    ...(user !== undefined && { user }),
    ...(timeoutMs !== undefined && { timeoutMs }),
    ...(sensitive && { sensitive }),
    ...(isTelling && { guard: { ...effect, mode: "onlyif" } }),
  };
}
