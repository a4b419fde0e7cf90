import Type from "typebox";
import { CONNECT_PATH, CONTENT_PATH, ENROL_PATH } from "../../../shared/protocol/agent-protocol.ts";
import { EnrolBody } from "../../../shared/protocol/api/agent-messages.ts";
import { Sha256 } from "../../../shared/protocol/api/common.ts";
import { enrol } from "../access/enrolment.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import type { RunStores } from "../runs/transition.ts";
import { contentFor } from "./content.ts";
import type { FloodControl } from "./flood-control.ts";
import type { AgentSessions } from "./sessions.ts";
import { throttle } from "./throttle.ts";

interface Dependencies extends RunStores {
  readonly floodControl: FloodControl;
  readonly sessions: AgentSessions;
}

export function agentRoutes(app: App, deps: Dependencies): void {
  const { store, floodControl, sessions } = deps;
  app.post(
    ENROL_PATH,
    {
      config: { access: "join" },
      schema: { summary: "Trade a join token for a credential", body: EnrolBody },
    },
    async ({ caller, body }) => {
      await enrol(store, caller, body);
      return { name: body.name };
    },
  );

  app.get(
    CONNECT_PATH,
    {
      websocket: true,
      config: { access: "node" },
      schema: { summary: "An agent's WebSocket" },
      preValidation: async ({ caller }) => {
        if (!floodControl.admits(caller.name)) throw new HttpError(429, "This node must slow down.");
      },
    },
    (socket, { caller, ip, raw }) => {
      throttle(floodControl, caller.name, socket, raw.socket);
      sessions.accept(caller.name, socket, { address: ip, credentialHash: caller.credentialHash });
    },
  );

  app.get(
    `${CONTENT_PATH}/:hash`,
    {
      config: { access: "node" },
      schema: { summary: "Content that the node's active run writes", params: Type.Object({ hash: Sha256 }) },
    },
    async ({ caller, params }, reply) =>
      reply.type("application/octet-stream").send(await contentFor(deps, caller.name, params.hash)),
  );
}
