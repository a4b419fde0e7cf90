import type { App } from "../http/app.ts";
import type { Presence } from "./presence.ts";

export function healthRoutes(app: App, presence: Pick<Presence, "heartbeat">): void {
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
      await presence.heartbeat();
      return { status: "ok" };
    },
  );
}
