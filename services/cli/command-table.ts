/** Summaries by command, by help heading. Each command is defined in `commands/NAME.ts`. */
export const COMMAND_GROUPS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "On one machine:": {
    init: "Start a new policy",
    check: "Find errors in a policy",
    fmt: "Format a policy's manifests",
    inspect: "Print one stage of the pipeline",
    plan: "Show what applying a policy would change",
    apply: "Bring this machine to the state that a policy describes",
    why: "Show where a declaration and its values came from",
    facts: "Print this machine's facts",
  },
  "Services:": {
    server: "Run a controller, a worker and a private Redis",
    controller: "Run a controller alone",
    worker: "Run a worker alone",
    agent: "Run the agent of a node",
    demo: "Run a small real fleet in a temporary directory",
  },
  "Fleet:": {
    login: "Save a server's address and a token",
    preview: "Show what a policy would change on every node",
    rollout: "Roll a policy out in waves",
    run: "Queue a run on nodes",
    runs: "List, show, follow, cancel and replay runs",
    node: "List and configure nodes",
    schedule: "Converge nodes, or report their drift, at an interval",
    token: "Create, list and revoke tokens",
    secret: "Set, list and delete secrets",
    audit: "Show who changed what, and when",
    backup: "Write the fleet's data to a file",
    restore: "Load a backup into an empty server",
  },
  "Shell:": {
    completion: "Print a completion script",
  },
};
