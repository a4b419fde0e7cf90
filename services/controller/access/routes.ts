import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";

export function accessRoutes(_app: App, _context: Context): void {}
