import Type from "typebox";
import { EnvironmentName, PageOf, PageQuery, timestamp } from "../../../shared/protocol/api/common.ts";
import {
  RotatedKey,
  RotateKeyBody,
  SecretParams,
  SecretSet,
  SecretView,
  SetSecretBody,
} from "../../../shared/protocol/api/secrets.ts";
import { secretId, type SecretRecord, SECRETS } from "../../../shared/store/records/secrets.ts";
import type { Store } from "../../../shared/store/store.ts";
import { reaches, requireReach } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { pageOf } from "../http/paging.ts";
import { deleteSecret, type SecretStores, setSecret } from "./editing.ts";
import { rotateKey } from "./rotation.ts";

/** No route gives a value back. */
export function secretRoutes(app: App, stores: SecretStores): void {
  listingRoute(app, stores.store);
  editingRoutes(app, stores);
  rotationRoute(app, stores);
}

function listingRoute(app: App, store: Store): void {
  const querystring = Type.Object({ ...PageQuery, environment: Type.Optional(EnvironmentName) });
  app.get(
    "/v1/secrets",
    {
      config: { access: "viewer" },
      schema: {
        summary: "List secrets, without their values",
        querystring,
        response: { 200: PageOf(SecretView) },
      },
    },
    async ({ caller, query }) => {
      if (query.environment !== undefined) requireReach(caller, query.environment);
      const records = [...(await store.all(SECRETS)).values()].filter(
        ({ environment, kept }) =>
          kept.length > 0 &&
          reaches(caller, environment) &&
          (query.environment ?? environment) === environment,
      );
      return pageOf(records.map(viewSecret), ({ environment, name }) => secretId(environment, name), query);
    },
  );
}

function editingRoutes(app: App, stores: SecretStores): void {
  const config = { access: "operator" } as const;
  const url = "/v1/secrets/:environment/:name";
  app.put(
    url,
    {
      config,
      schema: {
        summary: "Set a secret. Its value reaches nodes with the next rollout",
        params: SecretParams,
        body: SetSecretBody,
        response: { 200: SecretSet },
      },
    },
    async ({ caller, params, body }) => {
      requireReach(caller, params.environment);
      const { record, isNewVersion } = await setSecret(stores, caller.name, params, body);
      return { ...viewSecret(record), newVersion: isNewVersion };
    },
  );

  app.delete(
    url,
    {
      config,
      schema: {
        summary: "Delete every version of a secret",
        params: SecretParams,
        response: { 200: SecretView },
      },
    },
    async ({ caller, params }) => {
      requireReach(caller, params.environment);
      return viewSecret(await deleteSecret(stores.store, caller.name, params));
    },
  );
}

function rotationRoute(app: App, stores: SecretStores): void {
  app.post(
    "/v1/secrets/rotate-key",
    {
      config: { access: "admin" },
      schema: {
        summary: "Encrypt all secrets with a new key",
        body: RotateKeyBody,
        response: { 200: RotatedKey },
      },
    },
    ({ caller, body }) => {
      if (caller.environments !== undefined)
        throw new HttpError(403, "One key serves all environments, so this needs an admin of them all.");
      return rotateKey(stores, caller.name, body.lost ?? false);
    },
  );
}

function viewSecret({ environment, name, version, select, updatedAt, updatedBy }: SecretRecord): SecretView {
  return { environment, name, version, select: select ?? null, updatedAt: timestamp(updatedAt), updatedBy };
}
