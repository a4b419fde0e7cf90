import swagger, { type SwaggerTransform } from "@fastify/swagger";
import Type from "typebox";
import { MOSA_VERSION } from "../../../shared/protocol/version.ts";
import type { Access } from "../access/caller.ts";
import type { App } from "../http/app.ts";

/** The dashboard's routes change with it, and Chef's prefix only repeats others. */
const LEFT_OUT = /^\/($|ui\b|organizations\/)/;

const REFUSAL = Type.Object({ error: Type.Array(Type.String()) }, { description: "An error" });
const PLAIN_ANSWER = { type: "null", description: "Success" };
const UPGRADE = { type: "null", description: "A WebSocket of JSON messages" };

/** Serves /openapi.json, which describes the routes that are added after this. */
export async function describeApi(app: App): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Mosa", version: MOSA_VERSION },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
    transform: describeRoute,
  });
  app.get("/openapi.json", { config: { access: "viewer" }, schema: { summary: "This description" } }, () =>
    app.swagger(),
  );
}

const describeRoute: SwaggerTransform = ({ schema, url, route }) => {
  const access = route.config?.access;
  const answers = schema.response ?? (route.websocket ? { 101: UPGRADE } : { 200: PLAIN_ANSWER });
  return {
    url,
    schema: {
      ...schema,
      hide: LEFT_OUT.test(url) || (schema.hide && !route.websocket),
      tags: [/^(?:\/v1)?\/(\w+)/.exec(url)?.[1] ?? ""],
      description: access && describeAccess(access),
      security: access === "public" ? [] : [{ token: [] }],
      response: { ...answers, default: REFUSAL },
    },
  };
};

function describeAccess(access: Access): string {
  if (access === "public") return "Needs no token.";
  return access === "node" ? "Needs a node's credential." : `Needs a token with the role ${access}.`;
}
