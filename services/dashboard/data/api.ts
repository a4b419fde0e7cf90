const ANSWER_WITHIN_MS = 30_000;

export class ApiError extends Error {
  constructor(
    /** 0 when no answer came. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Asking again may help. */
  get isPassing(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** An answer as it came, so that a repeated one is known before it is parsed. */
export interface Answer {
  readonly text: string;
  readonly etag: string | null;
}

/** The controller's HTTP API, as the holder of one token. */
export class Api {
  constructor(
    private readonly token: string,
    private readonly onRefused: (error: ApiError) => void,
  ) {}

  /** Gives `known` itself if nothing has changed since. */
  async read(path: string, known?: Answer): Promise<Answer> {
    const answer = await this.#request("GET", path, known?.etag ? { "if-none-match": known.etag } : {});
    return known && (answer.status === 304 || answer.text === known.text) ? known : answer;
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
  ): Promise<Answer & { status: number }> {
    const answer = await exchange(path, {
      method,
      body,
      headers: { ...headers, authorization: `Bearer ${this.token}` },
    });
    if (answer.status < 400) return answer;
    const error = new ApiError(
      answer.status,
      messageIn(answer.text) ?? `The server answered ${answer.status}.`,
    );
    if (error.status === 401) this.onRefused(error);
    throw error;
  }
}

async function exchange(path: string, request: RequestInit): Promise<Answer & { status: number }> {
  try {
    const response = await fetch(path, {
      ...request,
      cache: "no-store",
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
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
