import { speakChef } from "../chef/dialect.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { documentRoutes } from "./document-routes.ts";
import { statusRoutes } from "./status-routes.ts";

export function nodeRoutes(app: App, context: Context): void {
  statusRoutes(app, context);
  speakChef(app, context, (scope) => documentRoutes(scope, context));
}
