import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

process.on("uncaughtException", (error) => {
  console.error(`The app cannot start: ${error.message}`);
  process.exit(1);
});

const { host, port, message } = JSON.parse(readFileSync("config.json", "utf8"));
if (message === undefined) throw new Error("config.json has no message");

createServer((_, response) => response.end(`${message}\n`)).listen(port, host, () => {
  writeFileSync("app.pid", `${process.pid}`);
});
