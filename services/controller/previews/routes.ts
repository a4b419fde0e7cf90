import Type from "typebox";
import { PageOf, PageQuery, WaitUntil } from "../../../shared/protocol/api/common.ts";
import {
  PreviewNode,
  PreviewSummary,
  PreviewView,
  StartDriftBody,
  StartPreviewBody,
} from "../../../shared/protocol/api/previews.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { type Preview, PREVIEWS } from "../../../shared/store/records/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, grants, reaches, requireReach } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { newestFirst, pageOf } from "../http/paging.ts";
import { selectTargets } from "../nodes/selection.ts";
import { commitFor, usableRevision } from "../revisions/finding.ts";
import type { Previews } from "./previews.ts";
import { summarizePreview } from "./views.ts";

interface Dependencies {
  readonly store: Store;
  readonly inventory: Inventory;
  readonly previews: Previews;
}

const config = { access: "viewer" } as const;
const params = Type.Object({ id: Type.String() });
const waitMs = WaitUntil("it has ended");

export function previewRoutes(app: App, deps: Dependencies): void {
  const { store } = deps;
  app.post(
    "/v1/previews",
    {
      config,
      schema: {
        summary: "Start a preview of a revision. A live one needs an operator",
        body: StartPreviewBody,
        response: { 200: PreviewSummary },
      },
    },
    async ({ caller, body }) => summarizePreview(await startRequested(deps, caller, body)),
  );

  app.post(
    "/v1/drift",
    {
      config,
      schema: {
        summary: "Start a preview of the revision that each node has. A live one needs an operator",
        body: StartDriftBody,
        response: { 200: PreviewSummary },
      },
    },
    async ({ caller, body }) => summarizePreview(await startDrift(deps, caller, body)),
  );

  app.post(
    "/v1/previews/:id/cancel",
    {
      config,
      schema: {
        summary: "Cancel a preview. Another token's needs an operator",
        params,
        response: { 200: PreviewSummary },
      },
    },
    async ({ caller, params: { id } }) => {
      const { by } = await reachablePreview(deps.previews, caller, id);
      if (by !== caller.name && !grants(caller, "operator")) {
        throw new HttpError(
          403,
          `Preview ${id} is ${by}'s, so cancelling it needs a token with the role operator.`,
        );
      }
      return summarizePreview(await deps.previews.cancel(id, caller.name));
    },
  );

  app.get(
    "/v1/previews",
    {
      config,
      schema: {
        summary: "List the last day's previews, newest first",
        querystring: Type.Object(PageQuery),
        response: { 200: PageOf(PreviewSummary) },
      },
    },
    async ({ caller, query }) => {
      const all = [...(await store.all(PREVIEWS)).values()].filter(
        ({ revision, environment }) => revision !== undefined && reaches(caller, environment),
      );
      const page = pageOf(all, newestFirst, query);
      return { ...page, items: page.items.map(summarizePreview) };
    },
  );
  detailRoutes(app, deps.previews);
}

function detailRoutes(app: App, previews: Previews): void {
  app.get(
    "/v1/previews/:id",
    {
      config,
      schema: {
        summary: "A preview, with its nodes grouped by what would change",
        params,
        querystring: Type.Object({ waitMs }),
        response: { 200: PreviewView },
      },
    },
    async ({ caller, params: { id }, query }) => {
      await reachablePreview(previews, caller, id);
      return previews.view(await previews.waitFor(id, query.waitMs ?? 0));
    },
  );

  app.get(
    "/v1/previews/:id/nodes",
    {
      config,
      schema: {
        summary: "Each node's outcome, once the preview is done",
        params,
        querystring: Type.Object(PageQuery),
        response: { 200: PageOf(PreviewNode) },
      },
    },
    async ({ caller, params: { id }, query }) =>
      pageOf(await previews.nodes(await reachablePreview(previews, caller, id)), ({ name }) => name, query),
  );
}

async function startRequested(
  { store, inventory, previews }: Dependencies,
  caller: Caller,
  body: StartPreviewBody,
): Promise<Preview> {
  const { revision, diff, live, timeoutMs } = body;
  if (live) requireOperator(caller);
  const known = await usableRevision(store, caller, revision);
  const { environment, history } = known;
  const origin = { revision, commit: commitFor(known, caller, body.commit), expiresAt: history.expiresAt };
  const nodes = (await selectTargets(inventory, environment, body)).map(({ name }) => name);
  return previews.start({ ...origin, environment, nodes, by: caller.name, diff, live, timeoutMs });
}

async function startDrift(
  { inventory, previews }: Dependencies,
  caller: Caller,
  body: StartDriftBody,
): Promise<Preview> {
  const { environment = DEFAULT_ENVIRONMENT, live, timeoutMs } = body;
  if (live) requireOperator(caller);
  requireReach(caller, environment);
  const nodes = (await selectTargets(inventory, environment, body)).map(({ name }) => name);
  return previews.start({ environment, nodes, by: caller.name, diff: true, live, timeoutMs });
}

function requireOperator(caller: Caller): void {
  if (!grants(caller, "operator"))
    throw new HttpError(
      403,
      "A live preview runs guards on the nodes, so it needs a token with the role operator.",
    );
}

async function reachablePreview(previews: Previews, caller: Caller, id: string): Promise<Preview> {
  const preview = await previews.find(id);
  requireReach(caller, preview.environment);
  return preview;
}
