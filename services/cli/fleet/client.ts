import type { Page } from "../../../shared/protocol/api/common.ts";
import { MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import {
  callServer,
  type Endpoint,
  type HttpRequest,
  isTransient,
  RefusedError,
} from "../../../shared/support/http-client.ts";
import { pause } from "../../../shared/support/repeat.ts";
import { printWarning } from "../support/output.ts";
import { configuredEndpoint } from "./endpoint.ts";

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

const RETRY_FOR_MS = 2 * MINUTE;

/** A path whose values stay one segment each: path`/v1/runs/${id}`. */
export function path(fixed: TemplateStringsArray, ...values: string[]): string {
  // These would lead to another route. An empty one is usually a shell variable that was not set.
  const invalid = values.find((value) => /^\.{0,2}$/.test(value));
  if (invalid !== undefined) throw new UserError(`'${invalid}' is no name or id.`);
  return String.raw(fixed, ...values.map(encodeURIComponent));
}

/** The controller's API, in JSON. */
export class Client {
  constructor(
    readonly endpoint: Endpoint = configuredEndpoint(),
    private readonly readTimeoutMs?: number,
  ) {}

  get<T>(route: string, query: Query = {}): Promise<T> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
    return this.send({
      method: "GET",
      path: given.length > 0 ? `${route}?${search.toString()}` : route,
      timeoutMs: this.readTimeoutMs,
    });
  }

  post<T>(route: string, body: unknown = {}): Promise<T> {
    return this.send({ method: "POST", path: route, body, timeoutMs: 2 * MINUTE });
  }

  async send<T>(request: HttpRequest): Promise<T> {
    const { body } = await callServer(this.endpoint, request);
    try {
      return JSON.parse(body.toString()) as T;
    } catch {
      throw new UserError(`What answers at ${this.endpoint.url} is no Mosa server: it sent no JSON.`);
    }
  }

  /** The items of a paged list, up to `max`. */
  async list<T>(route: string, query: Query = {}, max = Infinity): Promise<T[]> {
    const items: T[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.get<Page<T>>(route, {
        ...query,
        cursor,
        limit: Math.min(1000, max - items.length),
      });
      items.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor !== undefined && items.length < max);
    return items;
  }

  /** Like `get`, but retries transient errors, so that watching a run or rollout survives a server restart. */
  async poll<T>(route: string, query: Query = {}): Promise<T> {
    const giveUpAt = performance.now() + RETRY_FOR_MS;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.get<T>(route, query);
      } catch (error) {
        if (!isTransient(error) || performance.now() > giveUpAt) throw error;
        if (attempt === 0) printWarning(`${messageOf(error)} Trying again.`);
        await pause(SECOND);
      }
    }
  }
}

/** How a server of an earlier release refuses a request with a key that was added since. */
export function isUnknownKey(error: unknown, key: string): boolean {
  return error instanceof RefusedError && error.message.includes(`unknown key '${key}'`);
}
