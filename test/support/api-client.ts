import { isFinal } from "../../shared/protocol/run.ts";
import type { FileTree } from "./files.ts";
import { until } from "./until.ts";

export interface ApiOptions {
  token?: string | null;
  headers?: Record<string, string>;
  url?: string;
}

/** Uses a server's HTTP API with one token. */
export class ApiClient {
  url!: string;
  token!: string;

  get env() {
    return { MOSA_URL: this.url, MOSA_TOKEN: this.token };
  }

  async request(method: string, path: string, body?: unknown, options: ApiOptions = {}) {
    const { token = this.token, url = this.url } = options;
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(token === null ? {} : { authorization: `Bearer ${token}` }),
        ...(body === undefined ? {} : { "content-type": "application/json" }),
        ...options.headers,
      },
      body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== "" && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** The body of a request that must succeed. */
  async api(method: string, path: string, body?: unknown) {
    const response = await this.request(method, path, body);
    if (response.status >= 300)
      throw new Error(`${method} ${path}: ${response.status} ${JSON.stringify(response.body)}`);
    return response.body;
  }

  async push(files: string | FileTree, environment?: string): Promise<string> {
    const entries = Object.entries(typeof files === "string" ? { "site.ms": files } : files);
    const encoded = entries.map(([path, content]) => ({
      path,
      base64: Buffer.from(content).toString("base64"),
    }));
    return (await this.api("POST", "/v1/revisions", { environment, files: encoded })).revision;
  }

  async queue(node: string, options: object = {}): Promise<string> {
    const { runs, refused } = await this.api("POST", "/v1/runs", { nodes: [node], ...options });
    if (refused.length > 0) throw new Error(refused[0].reason);
    return runs[0].id;
  }

  ended(id: string) {
    return until(`run ${id} ends`, async () => {
      const run = await this.api("GET", `/v1/runs/${id}?waitMs=5000`);
      return isFinal(run.state) && run;
    });
  }

  async run(node: string, options?: object) {
    return this.ended(await this.queue(node, options));
  }
}
