import type { Deployment } from "./deployment.ts";

/** The answer to every read that this token may make, by path. */
export async function readEverything(server: Deployment, token: string) {
  const answers: Record<string, unknown> = {};
  const read = async (...paths: string[]) => {
    for (const path of paths) {
      const { status, body } = await server.request("GET", path, undefined, { token });
      answers[path] = { status, body };
    }
  };
  const list = async (path: string) => (answers[path] = await server.list(path, token));

  for (const { name } of await list("/v1/nodes")) {
    await read(`/v1/nodes/${name}`, `/nodes/${name}/configuration`);
    await list(`/v1/runs?node=${name}`);
    // An agent reports its facts again whenever it connects, so only those that never change are compared.
    const { automatic, ...runtime } = await server.api("GET", `/nodes/${name}/runtime`);
    answers[`/nodes/${name}/runtime`] = { ...runtime, os: automatic.os, hostname: automatic.hostname };
  }
  for (const { id } of await list("/v1/runs")) {
    await read(...["", "/plan", "/recording"].map((part) => `/v1/runs/${id}${part}`));
  }
  for (const { id } of await list("/v1/rollouts")) {
    await read(...["", "/nodes", "/preview"].map((part) => `/v1/rollouts/${id}${part}`));
    await list(`/v1/runs?rollout=${id}`);
    await read(`/v1/rollouts/${id}/progress`);
  }
  for (const { id } of await list("/v1/previews"))
    await read(`/v1/previews/${id}`, `/v1/previews/${id}/nodes`);
  for (const { name } of await list("/v1/schedules")) await read(`/v1/schedules/${name}`);
  await list("/v1/secrets");
  await list("/v1/audit");
  await read("/v1/whoami", "/nodes");
  return withoutErrorTexts(answers);
}

/** An error's status is stable, and its text is not. */
function withoutErrorTexts(answers: Record<string, unknown>) {
  return JSON.parse(JSON.stringify(answers), (key, value) =>
    key.startsWith("/") && value.status >= 400 ? { status: value.status } : value,
  );
}
