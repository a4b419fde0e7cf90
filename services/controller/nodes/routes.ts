import { speakChef } from "../chef/dialect.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { NodeDirectory } from "./directory.ts";
import { documentRoutes } from "./document-routes.ts";
import { statusRoutes } from "./status-routes.ts";

export function nodeRoutes(app: App, context: Context): void {
  const directory = new NodeDirectory(context.store);
  statusRoutes(app, context, directory);
  speakChef(app, context, (scope) => documentRoutes(scope, context, directory));
}
