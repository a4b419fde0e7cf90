import type { Readable } from "node:stream";
import type { WebSocket } from "ws";
import type { FloodControl } from "./flood-control.ts";

/**
 * Stops reading from a node for as long as it is over its budget. Nothing is lost, so an honest agent
 * that has much to say is only slowed. Bytes count as they come in, before they add up to a message.
 */
export function throttle(control: FloodControl, node: string, socket: WebSocket, wire: Readable): void {
  const resumeWhenDue = (): void => {
    const waitMs = control.received(node, 0, 0);
    if (waitMs === 0) socket.resume();
    else setTimeout(resumeWhenDue, waitMs).unref();
  };
  const count = (frames: number, bytes: number): void => {
    if (control.received(node, frames, bytes) === 0 || socket.isPaused) return;
    socket.pause();
    resumeWhenDue();
  };
  wire.on("data", (chunk: Buffer) => count(0, chunk.length));
  for (const frame of ["message", "ping", "pong"]) socket.on(frame, () => count(1, 0));
}
