import Type from "typebox";
import { type LedgerSummary, LEFT_BEHIND_REASONS, type LeftBehind, type PruningInputs } from "../ledger.ts";
import { AnyObject, CLOSED } from "./common.ts";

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

const droppedFields = {
  thing: Type.String({ description: "Such as path:/etc/motd" }),
  aspects: Type.Optional(Type.Array(Type.String(), { description: "Only these, such as mode" })),
  policy: Type.String({ description: "The name under which the ledger holds it" }),
};

export const LeftBehindList = Type.Array(
  Type.Unsafe<LeftBehind>(
    Type.Object({
      ...droppedFields,
      label: Type.String(),
      declaration: Type.String(),
      reason: Type.Enum(LEFT_BEHIND_REASONS),
      detail: Type.Optional(Type.String()),
    }),
  ),
  { description: "What the policy no longer declares, and is still on the node" },
);

const ForgettingSchema = Type.Union([
  Type.Object({ do: Type.Literal("release"), ...droppedFields }),
  Type.Object({ do: Type.Literal("accept-loss") }),
]);

export const PruningInputsSchema = Type.Unsafe<PruningInputs>(
  Type.Object(
    {
      takesBack: Type.Optional(Type.String()),
      spared: Type.Optional(Strings),
      forgotten: Type.Optional(Type.Array(ForgettingSchema)),
    },
    CLOSED,
  ),
);
