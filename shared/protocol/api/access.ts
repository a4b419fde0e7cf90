import Type from "typebox";
import { DAY } from "../duration.ts";
import { CLOSED, EnvironmentName, NodeName, Nullable, PageQuery, Timestamp } from "./common.ts";
import { Commit } from "./revisions.ts";

const TokenRole = Type.Enum(["metrics", "viewer", "previewer", "operator", "admin", "join", "node"]);
const Names = Type.Unsafe<readonly string[]>(Type.Array(Type.String()));

export const WhoAmI = Type.Object({
  name: Type.String(),
  role: TokenRole,
  /** Null when it may access every environment. */
  environments: Nullable(Names),
});
export type WhoAmI = Type.Static<typeof WhoAmI>;

export const CreateTokenBody = Type.Object(
  {
    name: Type.Optional(NodeName),
    /** Optional only for a Chef key, which defaults to `node` if a node has its name, else to `operator`. */
    role: Type.Optional(TokenRole),
    environments: Type.Optional(Type.Array(EnvironmentName, { minItems: 1, maxItems: 100 })),
    expiresInMs: Type.Optional(Type.Integer({ minimum: 1, maximum: 36_500 * DAY })),
    node: Type.Optional(
      Type.String({
        pattern: "^[A-Za-z0-9_.:*?-]{1,255}$",
        description: "The name, or a glob, that may join",
      }),
    ),
    tags: Type.Optional(Type.Array(Type.String({ minLength: 1, maxLength: 255 }), { maxItems: 100 })),
    uses: Type.Optional(Type.Integer({ minimum: 1, maximum: 1_000_000_000 })),
    chefKey: Type.Optional(
      Type.String({ minLength: 1, maxLength: 16_384, description: "An RSA public key, in PEM form" }),
    ),
  },
  CLOSED,
);
export type CreateTokenBody = Type.Static<typeof CreateTokenBody>;

export const TokenView = Type.Object({
  ...WhoAmI.properties,
  kind: Type.Enum(["token", "chef-key"]),
  node: Nullable(Type.String()),
  tags: Names,
  usesLeft: Nullable(Type.Integer()),
  createdAt: Timestamp,
  createdBy: Type.String(),
  expiresAt: Nullable(Timestamp),
  expired: Type.Boolean(),
});
export type TokenView = Type.Static<typeof TokenView>;

/** The only time that `token` is shown. A Chef key has none. */
export const CreatedToken = Type.Object({ ...TokenView.properties, token: Nullable(Type.String()) });
export type CreatedToken = Type.Static<typeof CreatedToken>;

const Glob = Type.Optional(Type.String({ maxLength: 255, description: "May hold * and ?" }));

export const AuditQuery = Type.Object({
  limit: PageQuery.limit,
  cursor: Type.Optional(
    Type.String({ pattern: "^[1-9]\\d{0,15}-\\d{1,15}$", description: "The `next` of the page before" }),
  ),
  by: Glob,
  action: Glob,
  subject: Glob,
  environment: Type.Optional(EnvironmentName),
  sinceMs: Type.Optional(Type.Integer({ minimum: 0, description: "Only what happened within this long" })),
});
export type AuditQuery = Type.Static<typeof AuditQuery>;

export const AuditView = Type.Object({
  id: Type.String(),
  at: Timestamp,
  by: Type.String(),
  action: Type.String(),
  subject: Type.String(),
  environment: Nullable(Type.String()),
  detail: Nullable(Type.String()),
  commit: Nullable(Commit),
});
export type AuditView = Type.Static<typeof AuditView>;
