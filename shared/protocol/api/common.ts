import Type, { type TSchema } from "typebox";
import type { Diagnostic } from "../diagnostic.ts";
import type { JsonObject } from "../json.ts";
import { ENVIRONMENT_NAME_PATTERN, NODE_NAME_PATTERN } from "../names.ts";

// Clients import this folder for its types only, so that they never load typebox.

export const NodeName = Type.String({ pattern: NODE_NAME_PATTERN });
export const EnvironmentName = Type.String({ pattern: ENVIRONMENT_NAME_PATTERN });
export const Sha256 = Type.String({ pattern: "^[0-9a-f]{64}$" });
export const Timestamp = Type.String({ description: "ISO 8601, in UTC" });

export function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

export const SelectorText = Type.String({ maxLength: 4096, description: "Such as name=web-*,env=prod" });
export const AnyObject = Type.Unsafe<JsonObject>(Type.Object({}));
export const Diagnostics = Type.Unsafe<readonly Diagnostic[]>(Type.Array(AnyObject));

export const DEFAULT_PAGE_SIZE = 100;

export const PageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, default: DEFAULT_PAGE_SIZE })),
  cursor: Type.Optional(Type.String({ maxLength: 1024, description: "The `next` of the page before" })),
};

export interface Page<T> {
  readonly items: readonly T[];
  /** Null on the last page. */
  readonly next: string | null;
}

export function PageOf<T extends TSchema>(item: T): Type.TUnsafe<Page<Type.Static<T>>> {
  return Type.Unsafe(Type.Object({ items: Type.Array(item), next: Nullable(Type.String()) }));
}

export function Nullable<T extends TSchema>(schema: T): Type.TUnion<[T, Type.TNull]> {
  return Type.Union([schema, Type.Null()]);
}

/** For request bodies, where a misspelt key must not pass unnoticed. */
export const CLOSED = { additionalProperties: false } as const;

/** The query parameter `waitMs` of a route that supports long polling. */
export function WaitUntil(condition: string): Type.TOptional<Type.TInteger> {
  const description = `Answer once ${condition}, or after this long`;
  return Type.Optional(Type.Integer({ minimum: 0, maximum: 60_000, description }));
}
