import Type from "typebox";
import { CLOSED, EnvironmentName, Nullable, PageQuery, Sha256, Timestamp } from "./common.ts";

const CommitText = Type.String({ maxLength: 4096 });

/** Where a policy came from, as the client that pushed it says. */
export const Commit = Type.Object(
  {
    id: Type.String({ pattern: "^[0-9a-f]{40}([0-9a-f]{24})?$" }),
    author: CommitText,
    subject: CommitText,
    directory: Type.String({
      maxLength: 4096,
      description: "The policy's, in the repository; . at its root",
    }),
    dirty: Type.Boolean({ description: "The policy's files differ from the commit's" }),
  },
  CLOSED,
);
export type Commit = Type.Static<typeof Commit>;

/** One revision can come from several commits, so a preview or a rollout says which it stands for. */
export const NamedCommit = Type.Optional(
  Type.Union([Commit, Type.Null()], { description: "By default, the one that the revision was pushed from" }),
);

/** An id, or its beginning. */
export const RevisionPrefix = Type.String({
  maxLength: 255,
  description: "An id, or its first 7 or more digits",
});

export const PolicyFile = Type.Object(
  { path: Type.String({ maxLength: 1024 }), base64: Type.String() },
  CLOSED,
);
export type PolicyFile = Type.Static<typeof PolicyFile>;

export const PushBody = Type.Object(
  {
    environment: Type.Optional(EnvironmentName),
    files: Type.Array(PolicyFile),
    commit: Type.Optional(Commit),
  },
  CLOSED,
);
export type PushBody = Type.Static<typeof PushBody>;

export const Pushed = Type.Object({ revision: Sha256, commit: Nullable(Commit) });
export type Pushed = Type.Static<typeof Pushed>;

export const PromoteBody = Type.Object(
  { from: EnvironmentName, environment: EnvironmentName, revision: Type.Optional(RevisionPrefix) },
  CLOSED,
);
export type PromoteBody = Type.Static<typeof PromoteBody>;

export const Promoted = Type.Object({
  ...Pushed.properties,
  source: Type.String({ description: "The revision whose policy it has" }),
  unfinished: Nullable(
    Type.String({ description: "A newer rollout there, which is running, paused or halted" }),
  ),
});
export type Promoted = Type.Static<typeof Promoted>;

export const RevisionsQuery = Type.Object({
  ...PageQuery,
  environment: Type.Optional(EnvironmentName),
  commit: Type.Optional(Type.String({ pattern: "^[0-9a-f]{4,64}$", description: "An id, or its beginning" })),
  rolledOut: Type.Optional(Type.Boolean()),
});
export type RevisionsQuery = Type.Static<typeof RevisionsQuery>;

const summaryFields = {
  id: Sha256,
  environment: Type.String(),
  commit: Nullable(Commit),
  by: Nullable(Type.String({ description: "Who pushed it last" })),
  pushedAt: Timestamp,
  rolledOutAt: Nullable(Type.String({ description: "When its last rollout started" })),
  current: Type.Boolean({ description: "The last that was rolled out to its whole environment" }),
  expiresAt: Nullable(Type.String({ description: "Set while only previewers have pushed it" })),
};

export const RevisionSummary = Type.Object(summaryFields);
export type RevisionSummary = Type.Static<typeof RevisionSummary>;

const eventFields = { by: Type.String(), at: Timestamp, commit: Nullable(Commit) };

export const RevisionView = Type.Object({
  ...summaryFields,
  files: Type.Array(Type.String()),
  library: Type.String({ description: "Equal where the standard types are the same" }),
  secrets: Type.Record(Type.String(), Type.Integer(), { description: "The version of each" }),
  outdatedSecrets: Type.Array(Type.String(), { description: "Those that have been set or deleted since" }),
  pushes: Type.Array(Type.Object({ ...eventFields, previewer: Type.Boolean() })),
  rollouts: Type.Array(Type.Object({ ...eventFields, id: Type.String() })),
});
export type RevisionView = Type.Static<typeof RevisionView>;
