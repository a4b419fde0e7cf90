import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { mosa } from "./cli.ts";
import { freePort, Service } from "./service.ts";

/** `mosa server` with its private Redis, until the test ends. */
export async function startServer(data: string, port?: number) {
  const listen = `127.0.0.1:${port ?? (await freePort())}`;
  const service = Service.mosa(["server", "--data", data, "--listen", listen]);
  onTestFinished(async () => {
    await service.stop();
  });
  await service.printed(/worker started/);
  const env = {
    MOSA_URL: `http://${listen}`,
    MOSA_TOKEN: readFileSync(join(data, "admin.token"), "utf8").trim(),
  };
  return { service, url: env.MOSA_URL, env, run: (...args: string[]) => mosa(args, { env }) };
}
