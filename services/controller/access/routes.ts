import Type from "typebox";
import {
  AuditQuery,
  AuditView,
  CreatedToken,
  CreateTokenBody,
  TokenView,
  WhoAmI,
} from "../../../shared/protocol/api/access.ts";
import { PageOf, PageQuery, timestamp } from "../../../shared/protocol/api/common.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { withFingerprint } from "../../../shared/protocol/token-text.ts";
import type { AuditLog } from "../../../shared/store/records/audit.ts";
import { hasExpired, type Token, TOKENS } from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { App } from "../http/app.ts";
import { pageOf } from "../http/paging.ts";
import { listAudit } from "./audit-listing.ts";
import { createToken, mayManage, revokeToken } from "./tokens.ts";

interface Dependencies {
  readonly store: Store;
  readonly auditLog: AuditLog;
  /** Of the fleet's authority, for new tokens to carry. */
  readonly fingerprint: Hash | undefined;
}

export function accessRoutes(app: App, { store, auditLog, fingerprint }: Dependencies): void {
  tokenRoutes(app, store, fingerprint);

  app.get(
    "/v1/whoami",
    {
      config: { access: "metrics" },
      schema: { summary: "What the caller's token is", response: { 200: WhoAmI } },
    },
    ({ caller: { name, role, environments } }) => ({ name, role, environments: environments ?? null }),
  );

  app.get(
    "/v1/audit",
    {
      config: { access: "viewer" },
      schema: {
        summary: "Who changed what, newest first",
        querystring: AuditQuery,
        response: { 200: PageOf(AuditView) },
      },
    },
    ({ caller, query }) => listAudit(auditLog, caller, query, store.now()),
  );
}

function tokenRoutes(app: App, store: Store, fingerprint: Hash | undefined): void {
  const config = { access: "admin" } as const;
  app.post(
    "/v1/tokens",
    {
      config,
      schema: {
        summary: "Create a token, or register a Chef key",
        body: CreateTokenBody,
        response: { 200: CreatedToken },
      },
    },
    async ({ caller, body }, reply) => {
      const { token, text } = await createToken(store, caller, body);
      reply.header("cache-control", "no-store");
      return {
        ...viewToken(token, store.now()),
        token: text ? withFingerprint(text, fingerprint) : null,
      };
    },
  );

  app.get(
    "/v1/tokens",
    {
      config,
      schema: {
        summary: "List tokens and Chef keys",
        querystring: Type.Object(PageQuery),
        response: { 200: PageOf(TokenView) },
      },
    },
    async ({ caller, query }) => {
      const tokens = [...(await store.all(TOKENS)).values()].filter((token) => mayManage(caller, token));
      const { items, next } = pageOf(tokens, ({ name }) => name, query);
      return { items: items.map((token) => viewToken(token, store.now())), next };
    },
  );

  app.delete(
    "/v1/tokens/:name",
    {
      config,
      schema: {
        summary: "Revoke a token or a Chef key",
        params: Type.Object({ name: Type.String() }),
        response: { 200: TokenView },
      },
    },
    async ({ caller, params }) => viewToken(await revokeToken(store, caller, params.name), store.now()),
  );
}

function viewToken(token: Token, now: number): TokenView {
  return {
    name: token.name,
    kind: token.publicKey === undefined ? "token" : "chef-key",
    role: token.role,
    environments: token.environments ?? null,
    node: token.node ?? null,
    tags: token.tags ?? [],
    usesLeft: token.usesLeft ?? null,
    createdAt: timestamp(token.createdAt),
    createdBy: token.createdBy,
    expiresAt: token.expiresAt === undefined ? null : timestamp(token.expiresAt),
    expired: hasExpired(token, now),
  };
}
