import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import { codeOf } from "../../protocol/errors.ts";

/** A socket that only shows that this process lives. Undefined if none can be made there. */
export async function listenAt(path: string): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    // Whoever may enter its directory must be able to ask, even in a container with other users.
    await once(server.listen({ path, writableAll: true }), "listening");
    // A connection that cannot be accepted has shown enough.
    return server.on("error", () => {});
  } catch {
    return undefined;
  }
}

/** Whether a process listens on a socket, even one that is frozen or too busy to accept. */
export function hasListener(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on("error", (error) => resolve(codeOf(error) === "EAGAIN"));
  });
}
