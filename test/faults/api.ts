import { ApiClient, type ApiOptions } from "../support/api-client.ts";
import type { Chance } from "./chance.ts";

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Hears each answer, also those that are refusals. */
export type AnswerListener = (request: string, status: number, text: string) => void;

/** An admin's client of one or more controllers. */
export class Api extends ApiClient {
  constructor(
    readonly urls: string[],
    token: string,
    readonly onAnswer: AnswerListener,
    readonly chance?: Chance,
  ) {
    super();
    this.token = token;
  }

  /** A client of just one controller. */
  at(url: string) {
    return new Api([url], this.token, this.onAnswer);
  }

  /** Throws a `Refusal` unless the request succeeds. */
  override async request(method: string, path: string, body?: unknown, options?: ApiOptions) {
    const url = this.chance?.pick(this.urls) ?? this.urls[0];
    const response = await super.request(method, path, body, { url, ...options });
    const text = JSON.stringify(response.body);
    this.onAnswer(`${method} ${path}`, response.status, text);
    if (response.status >= 300) throw new Refusal(response.status, `${method} ${path}: ${text}`);
    return response;
  }

  get(path: string) {
    return this.api("GET", path);
  }

  /** Undefined where there is no such record. */
  find(path: string) {
    return this.get(path).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  post(path: string, body?: unknown) {
    return this.api("POST", path, body);
  }

  /** Every page of a list. */
  async list(path: string) {
    const items = [];
    for (let cursor: string | null = ""; cursor !== null;) {
      const page = await this.get(`${path}?limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
      items.push(...page.items);
      cursor = page.next;
    }
    return items;
  }
}
