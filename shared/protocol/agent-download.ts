/** Where a controller serves the agent as one file, and the script that installs it. */
export const AGENT_FILE_PATH = "/v1/agent/mosa-agent.mjs";
export const INSTALL_SCRIPT_PATH = "/v1/agent/install.sh";
