import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { WhoAmI } from "../../../shared/protocol/api/access.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { Api, ApiError } from "../data/api.ts";
import { type Session, SessionContext } from "../data/session.ts";
import { Layout } from "./layout.tsx";
import { SignIn } from "./sign-in.tsx";
import { ThemeContext, useTheme } from "./theme.ts";
import { useToken } from "./token.ts";

const RETRY_MS = 2000;

export function App(): VNode | null {
  const [theme, toggleTheme] = useTheme();
  const { token, save, forget, forgetEverywhere } = useToken();
  const [session, setSession] = useState<Session>();
  const [problem, setProblem] = useState<string>();

  useEffect(() => {
    setSession(undefined);
    if (token === undefined) return undefined;
    setProblem(undefined);
    let isCurrent = true;
    const fail = (error: unknown): void => {
      if (!isCurrent) return;
      setProblem(messageOf(error));
      if (error instanceof ApiError && error.isTransient) setTimeout(attempt, RETRY_MS);
      else forget();
    };
    const attempt = (): void =>
      void openSession(token, fail).then((opened) => isCurrent && setSession(opened), fail);
    attempt();
    return () => (isCurrent = false);
  }, [token]);

  if (session === undefined) {
    return token !== undefined && problem === undefined ? null : <SignIn problem={problem} onToken={save} />;
  }
  const signOut = (): void => {
    setProblem(undefined);
    forgetEverywhere();
  };
  return (
    <SessionContext.Provider value={session}>
      <ThemeContext.Provider value={theme}>
        <Layout onToggleTheme={toggleTheme} onSignOut={signOut} />
      </ThemeContext.Provider>
    </SessionContext.Provider>
  );
}

async function openSession(token: string, onRefused: (error: ApiError) => void): Promise<Session> {
  if (!/^[!-~]+$/.test(token)) throw new Error("That is no token: a token is one word of plain characters.");
  const api = new Api(token, onRefused);
  const caller = JSON.parse((await api.read("/v1/whoami")).text) as WhoAmI;
  if (!["viewer", "previewer", "operator", "admin"].includes(caller.role)) {
    throw new Error(
      `The dashboard needs the role viewer or a higher one, and this token has ${caller.role}.`,
    );
  }
  return { api, caller, mayOperate: caller.role === "operator" || caller.role === "admin" };
}
