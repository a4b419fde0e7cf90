import { promisify } from "node:util";
import { constants, gzip } from "node:zlib";
import type { FastifyReply } from "fastify";
import { sha256 } from "../../../shared/protocol/hash.ts";

/** Sends 304 to a client that has this text already, and compresses it for one that has not. */
export async function sendUnlessKnown(reply: FastifyReply, text: string): Promise<FastifyReply> {
  const { "if-none-match": known, "accept-encoding": encodings = "" } = reply.request.headers;
  const etag = `W/"${sha256(text).slice(0, 32)}"`;
  reply.headers({ etag, vary: "accept-encoding" });
  if (known === etag) return reply.code(304).send();
  if (!/\bgzip\b/.test(encodings)) return reply.send(text);
  const packed = await promisify(gzip)(text, { level: constants.Z_BEST_SPEED });
  return reply.header("content-encoding", "gzip").send(packed);
}
