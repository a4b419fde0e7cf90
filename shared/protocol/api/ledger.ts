import Type from "typebox";
import type { LedgerSummary } from "../ledger.ts";
import { AnyObject } from "./common.ts";

const Strings = Type.Array(Type.String());
const Yes = Type.Optional(Type.Literal(true));

const UndoSchema = Type.Object({
  command: Type.Union([Type.String(), Strings]),
  env: Type.Optional(Type.Record(Type.String(), Type.String())),
  cwd: Type.Optional(Type.String()),
  user: Type.Optional(Type.String()),
  timeoutMs: Type.Optional(Type.Number()),
  sensitive: Yes,
  guard: Type.Optional(
    Type.Object({ probe: Type.String(), expected: AnyObject, mode: Type.Literal("onlyif") }),
  ),
});

const HolderSchema = Type.Object({
  declaration: Type.String(),
  keep: Yes,
  notifies: Type.Optional(Strings),
  undo: Type.Optional(UndoSchema),
});

export const LedgerSummarySchema = Type.Unsafe<LedgerSummary>(
  Type.Object({
    entries: Type.Array(
      Type.Object({
        thing: Type.String({ pattern: "^[a-z_]+:" }),
        holders: Type.Record(Type.String(), HolderSchema),
        before: AnyObject,
        left: AnyObject,
        defaults: Type.Optional(AnyObject),
        partOf: Type.Optional(Type.String()),
        unsaved: Type.Optional(Type.Object({ aspect: Type.String(), reason: Type.String() })),
      }),
    ),
    lost: Type.Optional(Type.String({ maxLength: 200 })),
    isFull: Yes,
  }),
);
