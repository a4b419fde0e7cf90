import { PushBody, Pushed } from "../../../shared/protocol/api/revisions.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { decodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { POLICY_LIMITS } from "../../../shared/protocol/policy/policy-limits.ts";
import { standardLibrary } from "../../../shared/stdlib/library.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { putRevision } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import { requireReach } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { currentSecretVersions } from "../secrets/editing.ts";

export function revisionRoutes(app: App, store: Store, content: ContentStore): void {
  app.post(
    "/v1/revisions",
    {
      config: { access: "operator" },
      // Room for base64 and the paths.
      bodyLimit: POLICY_LIMITS.bytes * 1.5,
      schema: { summary: "Store a policy. This changes no node", body: PushBody, response: { 200: Pushed } },
    },
    async ({ body, caller }) => {
      const environment = body.environment ?? DEFAULT_ENVIRONMENT;
      requireReach(caller, environment);
      const policy = { files: decodeFiles(body.files), library: standardLibrary() };
      const secrets = await currentSecretVersions(store, environment);
      const pins = {
        environment,
        secrets,
        ...(caller.environments && { reach: caller.environments.toSorted() }),
      };
      return {
        revision: await store.update((transaction) =>
          putRevision(content, transaction, policy, pins, store.now()),
        ),
      };
    },
  );
}
