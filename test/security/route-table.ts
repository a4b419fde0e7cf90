/** The least that a caller must be. `join` and `node` stand alone; each other admits those above it. */
export type Least = "anyone" | "metrics" | "viewer" | "previewer" | "operator" | "admin" | "join" | "node";

export interface Row {
  least: Least;
  /**
   * What a caller of another environment gets: a 403, an answer that leaves this one out, or the usual answer.
   * `all-refused` is a 403 for a caller that is limited to this environment too.
   */
  outsiders: "refused" | "all-refused" | "filtered" | "served";
  /** Which Chef keys it takes: those with the role, or the node's own too. It is also under /organizations/ORG. */
  chef?: "role" | "own";
  body?: object | ((ids: Ids) => object);
  query?: string;
  /** Those of an admitted caller, where not all are 2xx. */
  statuses?: number[];
}

export type Ids = Record<"revisions" | "runs" | "rollouts" | "previews", string>;

/** The environment of every record that the rows act on. Their names all begin with it. */
export const ENVIRONMENT = "fortress";
export const NODE = "fortress-node";

const row = (least: Least, outsiders: Row["outsiders"], rest: Partial<Row> = {}): Row => ({
  least,
  outsiders,
  ...rest,
});
const mayConflict = { statuses: [200, 409], body: {} };
const once = { statuses: [200, 404] };
const configuration = { name: NODE, chef_environment: ENVIRONMENT };
const ownWrite = (body: object, statuses = [200]) =>
  row("operator", "refused", { chef: "own", body, statuses });
const notAllowed = row("viewer", "served", { chef: "role", statuses: [405] });

/** Who may call what. Admitted callers go through it in this order, so what destroys a record comes last. */
export const ROUTES: Record<string, Row> = {
  "GET /healthz": row("anyone", "served"),
  "GET /readyz": row("anyone", "served"),
  "GET /openapi.json": row("viewer", "served"),
  "GET /v1/whoami": row("metrics", "served"),
  "GET /v1/audit": row("viewer", "filtered"),

  "GET /v1/backup": row("admin", "all-refused"),

  "GET /metrics": row("metrics", "all-refused"),
  "GET /metrics/nodes": row("metrics", "filtered"),
  "GET /v1/discovery/prometheus": row("metrics", "filtered", { query: "port=9100" }),

  "GET /": row("anyone", "served", { statuses: [302] }),
  "GET /ui": row("anyone", "served"),
  "GET /ui/*": row("anyone", "served"),
  "GET /ui/data/fleet": row("viewer", "filtered"),
  "GET /ui/data/open-rollouts": row("viewer", "filtered"),
  "GET /ui/data/matches": row("viewer", "filtered", { query: "select=name=*" }),
  "GET /ui/data/runs/:id/graph": row("viewer", "refused"),

  "POST /v1/agent/enrol": row("join", "served", {
    body: { name: "newcomer", credentialHash: "0".repeat(64) },
  }),
  "GET /v1/agent/install.sh": row("anyone", "served"),
  "GET /v1/agent/mosa-agent.mjs": row("anyone", "served"),
  "GET /v1/agent/connect": row("node", "served", { statuses: [404] }),
  "GET /v1/agent/content/:hash": row("node", "served", { statuses: [404] }),

  "GET /v1/tokens": row("admin", "filtered"),
  "POST /v1/tokens": row("admin", "refused", { body: { role: "viewer", environments: [ENVIRONMENT] } }),
  "DELETE /v1/tokens/:name": row("admin", "refused", once),

  "GET /v1/secrets": row("viewer", "filtered"),
  "PUT /v1/secrets/:environment/:name": row("operator", "refused", { body: { value: "new" } }),
  "DELETE /v1/secrets/:environment/:name": row("operator", "refused", once),
  "POST /v1/secrets/rotate-key": row("admin", "all-refused", { body: {} }),

  "GET /v1/revisions": row("viewer", "filtered"),
  "GET /v1/revisions/:id": row("viewer", "refused"),
  "GET /v1/revisions/:id/files": row("operator", "refused"),
  "POST /v1/revisions/promote": row("operator", "all-refused", {
    statuses: [409],
    body: { from: ENVIRONMENT, environment: "elsewhere" },
  }),
  "POST /v1/revisions": row("previewer", "refused", {
    body: { environment: ENVIRONMENT, files: [{ path: "site.ms", base64: btoa("node default { }") }] },
  }),

  "GET /v1/runs": row("viewer", "filtered"),
  "GET /v1/runs/:id": row("viewer", "refused"),
  "GET /v1/runs/:id/plan": row("viewer", "refused"),
  "GET /v1/runs/:id/output": row("viewer", "refused"),
  "POST /v1/runs/:id/replay": row("viewer", "refused", { body: {} }),
  "GET /v1/runs/:id/recording": row("operator", "refused"),
  "POST /v1/runs": row("operator", "refused", { body: { nodes: [NODE] } }),
  "POST /v1/runs (dry)": row("operator", "refused", { body: { nodes: [NODE], dryRun: true } }),
  "POST /v1/runs/:id/cancel": row("operator", "refused", mayConflict),

  "GET /v1/previews": row("viewer", "filtered"),
  "GET /v1/previews/:id": row("viewer", "refused"),
  "GET /v1/previews/:id/nodes": row("viewer", "refused"),
  "POST /v1/previews": row("viewer", "refused", { body: ({ revisions }) => ({ revision: revisions }) }),
  "POST /v1/previews (live)": row("operator", "refused", {
    body: ({ revisions }) => ({ revision: revisions, live: true }),
  }),
  "POST /v1/drift": row("viewer", "refused", { body: { environment: ENVIRONMENT } }),
  "POST /v1/drift (live)": row("operator", "refused", { body: { environment: ENVIRONMENT, live: true } }),
  // The admin started it. test/review has the rule for one's own.
  "POST /v1/previews/:id/cancel": row("viewer", "refused", { statuses: [403, 409], body: {} }),

  "GET /v1/rollouts": row("viewer", "filtered"),
  "GET /v1/rollouts/:id": row("viewer", "refused"),
  "GET /v1/rollouts/:id/nodes": row("viewer", "refused"),
  "GET /v1/rollouts/:id/preview": row("viewer", "refused"),
  "GET /v1/rollouts/:id/progress": row("viewer", "refused"),
  "POST /v1/rollouts/:id/rollback-preview": row("viewer", "refused", { body: {} }),
  "POST /v1/rollouts/:id/pause": row("operator", "refused", mayConflict),
  "POST /v1/rollouts/:id/resume": row("operator", "refused", mayConflict),
  "POST /v1/rollouts/:id/retry": row("operator", "refused", mayConflict),
  "POST /v1/rollouts/:id/rollback": row("operator", "refused", mayConflict),
  "POST /v1/rollouts/:id/abort": row("operator", "refused", mayConflict),
  "POST /v1/rollouts": row("operator", "refused", {
    ...mayConflict,
    body: ({ revisions }) => ({ revision: revisions }),
  }),

  "GET /v1/schedules": row("viewer", "filtered"),
  "GET /v1/schedules/:name": row("viewer", "refused"),
  "GET /v1/schedules/:name/nodes": row("viewer", "refused"),
  "POST /v1/schedules": row("operator", "refused", {
    ...mayConflict,
    body: { name: "fortress-schedules", environment: ENVIRONMENT, everyMs: 86_400_000 },
  }),
  "POST /v1/schedules/:name/pause": row("operator", "refused", mayConflict),
  "POST /v1/schedules/:name/resume": row("operator", "refused", mayConflict),
  "DELETE /v1/schedules/:name": row("operator", "refused", once),

  "GET /v1/nodes": row("viewer", "filtered"),
  "GET /v1/nodes/:name": row("viewer", "refused"),
  "POST /v1/nodes/:name/forget": row("operator", "refused", { ...mayConflict, body: { all: true } }),
  "PUT /v1/nodes/:name/lock": row("operator", "refused", { ...mayConflict, body: { reason: "repair" } }),
  "DELETE /v1/nodes/:name/lock": row("operator", "refused", { statuses: [200, 409] }),

  "GET /nodes": row("viewer", "filtered", { chef: "role" }),
  "GET /environments/:environment/nodes": row("viewer", "refused", { chef: "role" }),
  "GET /nodes/:name": row("viewer", "refused", { chef: "own" }),
  "GET /nodes/:name/configuration": row("viewer", "refused", { chef: "own" }),
  "GET /nodes/:name/runtime": row("viewer", "refused", { chef: "own" }),
  "PUT /nodes/:name": ownWrite(configuration),
  "PUT /nodes/:name/configuration": ownWrite(configuration),
  "PUT /nodes/:name/runtime": ownWrite({ name: NODE }),
  "POST /nodes": ownWrite(configuration, [409]),
  "POST /nodes/:name": ownWrite(configuration, [409]),
  "POST /nodes/:name/configuration": ownWrite(configuration, [409]),
  "POST /nodes/:name/runtime": { ...ownWrite({ name: NODE }, [409]), outsiders: "all-refused" },
  "PUT|PATCH|DELETE /nodes": notAllowed,
  "PATCH /nodes/:name": notAllowed,
  "PATCH|DELETE /nodes/:name/configuration": notAllowed,
  "PATCH|DELETE /nodes/:name/runtime": notAllowed,
  "POST|PUT|PATCH|DELETE /environments/:environment/nodes": notAllowed,

  "POST /v1/nodes/:name/revoke": row("operator", "refused", mayConflict),
  "DELETE /nodes/:name": row("operator", "refused", { ...once, chef: "role" }),
};
