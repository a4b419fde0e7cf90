const TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  constructor(
    /** 0 when there was no response. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Whether a retry may succeed. */
  get isTransient(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** Unparsed, so that an unchanged response is recognized without parsing it. */
export interface RawResponse {
  readonly text: string;
  readonly etag: string | null;
}

/** A client of the controller's HTTP API, with one token. */
export class Api {
  constructor(
    private readonly token: string,
    private readonly onRefused: (error: ApiError) => void,
  ) {}

  /** Returns `known` itself if nothing has changed since. */
  async read(path: string, known?: RawResponse): Promise<RawResponse> {
    const response = await this.#request("GET", path, known?.etag ? { "if-none-match": known.etag } : {});
    return known && (response.status === 304 || response.text === known.text) ? known : response;
  }

  async send<T>(method: "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<T> {
    const headers: Record<string, string> = body ? { "content-type": "application/json" } : {};
    return JSON.parse((await this.#request(method, path, headers, JSON.stringify(body))).text) as T;
  }

  async #request(
    method: string,
    path: string,
    headers: Record<string, string>,
    body?: string,
  ): Promise<RawResponse & { status: number }> {
    const response = await exchange(path, {
      method,
      body,
      headers: { ...headers, authorization: `Bearer ${this.token}` },
    });
    if (response.status < 400) return response;
    const error = new ApiError(
      response.status,
      messageIn(response.text) ?? `The server answered ${response.status}.`,
    );
    if (error.status === 401) this.onRefused(error);
    throw error;
  }
}

async function exchange(path: string, request: RequestInit): Promise<RawResponse & { status: number }> {
  try {
    const response = await fetch(path, {
      ...request,
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, etag: response.headers.get("etag"), text: await response.text() };
  } catch {
    throw new ApiError(0, "The controller does not answer.");
  }
}

function messageIn(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { error: string[] }).error.join(" ");
  } catch {
    // A proxy's error page.
    return undefined;
  }
}

/** A template tag that keeps each value one segment of a path, or one value of a query. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return parts.reduce((text, part, index) => text + encodeURIComponent(values[index - 1] ?? "") + part);
}
