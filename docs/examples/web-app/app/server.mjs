import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

process.on("uncaughtException", (error) => {
  console.error(`The app cannot start: ${error.message}`);
  process.exit(1);
});

const { host, port, message } = JSON.parse(readFileSync("config.json", "utf8"));
if (message === undefined) throw new Error("config.json has no message");

// Port 0 means a free one, which the app then keeps across restarts.
const earlierPort = existsSync("app.port") ? Number(readFileSync("app.port", "utf8")) : 0;
const server = createServer((_, response) => response.end(`${message}\n`));
server.listen(port || earlierPort, host, () => {
  writeFileSync("app.port", `${server.address().port}`);
  writeFileSync("app.pid", `${process.pid}`);
});
