import type { Context } from "../context.ts";
import type { App } from "./app-type.ts";

export function healthRoutes(app: App, { presence }: Context): void {
  app.get(
    "/healthz",
    { config: { access: "public" }, schema: { summary: "Whether the process lives" } },
    () => ({
      status: "ok",
    }),
  );

  app.get(
    "/readyz",
    { config: { access: "public" }, schema: { summary: "Whether Redis takes this controller's writes" } },
    async () => {
      await presence.beat();
      return { status: "ok" };
    },
  );
}
