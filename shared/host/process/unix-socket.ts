import { connect } from "node:net";
import { codeOf } from "../../protocol/errors.ts";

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
