import type { FastifyRequest } from "fastify";
import Type from "typebox";
import { PageOf, PageQuery } from "../../../shared/protocol/api/common.ts";
import {
  PolicyFile,
  PromoteBody,
  Promoted,
  PushBody,
  Pushed,
  RevisionPrefix,
  RevisionsQuery,
  RevisionSummary,
  RevisionView,
} from "../../../shared/protocol/api/revisions.ts";
import { LIMITS, MIB } from "../../../shared/protocol/limits.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { decodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { POLICY_LIMITS } from "../../../shared/protocol/policy/policy-limits.ts";
import { standardLibrary } from "../../../shared/stdlib/library.ts";
import { grants } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { listFiles } from "./files.ts";
import { findRevision } from "./finding.ts";
import { promote } from "./promotion.ts";
import { pushRevision, type RevisionStores } from "./pushing.ts";
import { listRevisions, viewRevision } from "./views.ts";

const params = Type.Object({ id: RevisionPrefix });

export function revisionRoutes(app: App, stores: RevisionStores): void {
  pushingRoutes(app, stores);
  readingRoutes(app, stores);
}

function pushingRoutes(app: App, stores: RevisionStores): void {
  app.post(
    "/v1/revisions",
    {
      config: { access: "previewer" },
      // Room for base64 and the paths.
      bodyLimit: POLICY_LIMITS.bytes * 1.5,
      preParsing: async (request) => limitPreviewersBody(request),
      schema: { summary: "Store a policy. This changes no node", body: PushBody, response: { 200: Pushed } },
    },
    ({ body: { files, environment = DEFAULT_ENVIRONMENT, commit }, caller }) => {
      const policy = { files: decodeFiles(files), library: standardLibrary() };
      return stores.store.update((transaction) =>
        pushRevision(stores, transaction, caller, { policy, environment, commit }),
      );
    },
  );

  app.post(
    "/v1/revisions/promote",
    {
      config: { access: "operator" },
      schema: {
        summary: "Store the policy that one environment finished for another. This changes no node",
        body: PromoteBody,
        response: { 200: Promoted },
      },
    },
    ({ body, caller }) => promote(stores, caller, body),
  );
}

/** By its stated length, so that it is never held in memory. */
function limitPreviewersBody({ caller, headers }: FastifyRequest): void {
  if (grants(caller, "operator")) return;
  if (headers["transfer-encoding"] !== undefined)
    throw new HttpError(411, "A previewer's push must state its Content-Length.");
  if (Number(headers["content-length"]) > LIMITS.previewerPushBytes) {
    throw new HttpError(
      413,
      `The push is over a previewer's limit of ${LIMITS.previewerPushBytes / MIB} MiB, counted in base64. An operator may push it.`,
    );
  }
}

function readingRoutes(app: App, { store, content }: RevisionStores): void {
  const config = { access: "viewer" } as const;
  app.get(
    "/v1/revisions",
    {
      config,
      schema: {
        summary: "List revisions, the last pushed first",
        querystring: RevisionsQuery,
        response: { 200: PageOf(RevisionSummary) },
      },
    },
    ({ caller, query }) => listRevisions(store, caller, query),
  );

  app.get(
    "/v1/revisions/:id",
    {
      config,
      schema: { summary: "A revision, and where it came from", params, response: { 200: RevisionView } },
    },
    async ({ caller, params: { id } }) => viewRevision(store, await findRevision(store, caller, id)),
  );

  app.get(
    "/v1/revisions/:id/files",
    {
      // A policy holds the content of its sensitive steps.
      config: { access: "operator" },
      schema: {
        summary: "A revision's files, or only those that differ from another's",
        params,
        querystring: Type.Object({ ...PageQuery, differentFrom: Type.Optional(RevisionPrefix) }),
        response: { 200: PageOf(PolicyFile) },
      },
    },
    async ({ caller, params: { id }, query: { differentFrom, ...page } }) => {
      const other =
        differentFrom === undefined ? undefined : await findRevision(store, caller, differentFrom);
      return listFiles(content, await findRevision(store, caller, id), other, page);
    },
  );
}
