import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { WhoAmI } from "../../../shared/protocol/api/access.ts";
import type { Api } from "./api.ts";

export interface Session {
  readonly api: Api;
  readonly caller: WhoAmI;
  /** Only enables the buttons. The controller checks each request. */
  readonly mayOperate: boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (session === undefined) throw new Error("A view was shown before signing in.");
  return session;
}
