// A service for the tests to manage. It notes in /events what happens to it, and tells a client who it is.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";

const note = (event) => appendFileSync("/events", `${event}\n`);
const readConfiguration = () => (existsSync("/etc/app.conf") ? readFileSync("/etc/app.conf", "utf8") : "");
let configuration = readConfiguration();

note("start");
process.on("SIGTERM", () => {
  note("stop");
  process.exit();
});
createServer((request, reply) => {
  if (request.url === "/reload") {
    note("reload");
    configuration = readConfiguration();
  }
  reply.end(JSON.stringify({ pid: process.pid, configuration, release: process.env.RELEASE }));
}).listen(80, "127.0.0.1");
