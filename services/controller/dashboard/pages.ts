import { readFile } from "node:fs/promises";
import type { FastifyReply } from "fastify";
import type { App } from "../http/app.ts";
import { sendUnlessKnown } from "./sending.ts";

const ASSET_TYPES: ReadonlyMap<string, string> = new Map([
  ["main.js", "text/javascript; charset=utf-8"],
  ["main.css", "text/css; charset=utf-8"],
  ["icon.svg", "image/svg+xml"],
]);

// Nodes write much of what the page shows. Even if some of it were taken for markup, nothing would run.
const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

/** The page and its assets hold no data, so they need no token. */
export function pageRoutes(app: App): void {
  const config = { access: "public" } as const;
  app.get("/", { config, schema: { summary: "Leads to the dashboard" } }, (_, reply) =>
    reply.redirect("/ui/"),
  );
  app.get("/ui", { config, schema: { summary: "The dashboard" } }, (_, reply) => sendFile(reply, ""));
  app.get<{ Params: { "*": string } }>(
    "/ui/*",
    { config, schema: { summary: "A view of the dashboard, or an asset" } },
    (request, reply) => sendFile(reply, request.params["*"]),
  );
}

/** Whatever is no asset is a view. All views have the same page, which reads its own URL. */
async function sendFile(reply: FastifyReply, path: string): Promise<FastifyReply> {
  const assetType = ASSET_TYPES.get(path);
  const file = assetType === undefined ? "index.html" : path;
  const content = await readFile(new URL(`dashboard/${file}`, import.meta.url), "utf8");
  return sendUnlessKnown(
    reply.headers(SECURITY_HEADERS).type(assetType ?? "text/html; charset=utf-8"),
    content,
  );
}
