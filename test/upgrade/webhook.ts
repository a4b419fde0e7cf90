import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface Notice {
  id: string;
  event: string;
  rollout: { id: string; environment: string };
}

/** Receives notices, and answers 503 to those of the environments in `refusing`. */
export async function startWebhook() {
  const refusing = new Set<string>();
  const refused: Notice[] = [];
  const accepted: Notice[] = [];
  const server = createServer((request, response) => {
    (json(request) as Promise<Notice>).then(
      (notice) => {
        const isRefused = refusing.has(notice.rollout.environment);
        (isRefused ? refused : accepted).push(notice);
        response.writeHead(isRefused ? 503 : 204).end();
      },
      // The controller was killed as it sent this.
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, refusing, refused, accepted, close: () => void server.close() };
}

export type Webhook = Awaited<ReturnType<typeof startWebhook>>;
