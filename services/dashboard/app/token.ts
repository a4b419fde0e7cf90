import { useEffect, useState } from "preact/hooks";

const KEY = "mosa-token";

type TabMessage = "who-has-a-token" | "sign-out" | { readonly token: string };

export interface TokenState {
  readonly token: string | undefined;
  readonly save: (token: string) => void;
  /** In this tab only, as for a token that was refused. */
  readonly forget: () => void;
  readonly forgetEverywhere: () => void;
}

/** A token lasts as long as a tab that holds it. A new tab gets it from the open ones, and all sign out together. */
export function useToken(): TokenState {
  const [token, setToken] = useState(() => takeFromLink() ?? sessionStorage.getItem(KEY) ?? undefined);
  const [tabs] = useState(() => new BroadcastChannel(KEY));
  const broadcast = (message: TabMessage): void => tabs.postMessage(message);

  useEffect(() => {
    if (token === undefined) sessionStorage.removeItem(KEY);
    else sessionStorage.setItem(KEY, token);
    tabs.onmessage = ({ data }: MessageEvent<TabMessage>) => {
      if (data === "sign-out") setToken(undefined);
      else if (data !== "who-has-a-token") setToken(token ?? data.token);
      else if (token !== undefined) broadcast({ token });
    };
  }, [token]);

  useEffect(() => {
    if (token === undefined) broadcast("who-has-a-token");
    // Opening a link in a tab that shows the same view loads no page.
    const onHashChange = (): void => setToken((held) => takeFromLink() ?? held);
    addEventListener("hashchange", onHashChange);
    return () => removeEventListener("hashchange", onHashChange);
  }, []);

  const forget = (): void => setToken(undefined);
  const forgetEverywhere = (): void => {
    forget();
    broadcast("sign-out");
  };
  return { token, save: setToken, forget, forgetEverywhere };
}

/** The token is in the URL's fragment, which never reaches a server's log. It is removed from the address bar. */
function takeFromLink(): string | undefined {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token || undefined;
}
