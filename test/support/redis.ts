import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { obtainRedisProgram } from "../../shared/store/private-redis/program.ts";
import { freePort, Service } from "./service.ts";

export interface TestRedis {
  url: string;
  stop(): Promise<unknown>;
}

/** An empty Redis: in a container where a Docker engine answers, else a process. */
export async function startRedis(directory: string): Promise<TestRedis> {
  if (spawnSync("docker", ["version"], { stdio: "ignore", timeout: 5000 }).status !== 0) {
    return startRedisProcess(directory);
  }
  const { RedisContainer } = await import("@testcontainers/redis");
  const container = await new RedisContainer("redis:7.0").start();
  return { url: container.getConnectionUrl(), stop: () => container.stop() };
}

/** For tests that signal Redis or configure it. */
export async function startRedisProcess(directory: string, extraArgs: string[] = []) {
  const program = await obtainRedisProgram(console.error);
  const port = await freePort();
  mkdirSync(directory, { recursive: true });
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", directory, "--save", "", ...extraArgs];
  const service = new Service(program.path, args, program.env);
  await service.printed(/Ready to accept connections/i);
  return { url: `redis://127.0.0.1:${port}`, port, service, stop: () => service.stop("SIGKILL") };
}
