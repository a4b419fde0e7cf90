import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/**
 * A loopback TCP relay whose connections can be cut, or stalled so that neither end notices.
 * A `unix:` target is taken to be a Redis.
 */
export async function startProxy(target: string) {
  const url = new URL(target);
  const port = Number(url.port);
  const isSocket = url.protocol === "unix:";
  const destination = isSocket ? { path: url.pathname } : { port, host: url.hostname, noDelay: true };
  const pairs = new Set<[Socket, Socket]>();
  let isStalled = false;

  const server = createServer({ noDelay: true }, (near) => {
    const pair: [Socket, Socket] = [near, connect(destination)];
    const end = () => {
      pairs.delete(pair);
      for (const socket of pair) socket.destroy();
    };
    pairs.add(pair);
    for (const socket of pair) socket.on("error", end).on("close", end);
    if (!isStalled) join(pair);
  });
  const join = ([near, far]: [Socket, Socket]) => near.pipe(far).pipe(near);
  const part = ([near, far]: [Socket, Socket]) => [near.unpipe(far).pause(), far.unpipe(near).pause()];
  const cut = () => pairs.forEach((pair) => pair.forEach((socket) => socket.destroy()));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const ownPort = (server.address() as AddressInfo).port;

  return {
    url: isSocket ? `redis://127.0.0.1:${ownPort}` : target.replace(`:${port}`, `:${ownPort}`),
    cut,
    /** Holds every byte back, also on new connections, until `resume`. */
    stall() {
      isStalled = true;
      pairs.forEach(part);
    },
    resume() {
      if (isStalled) pairs.forEach(join);
      isStalled = false;
    },
    /** The present connections never carry another byte, and neither end is told. New ones work. */
    blackHole: () => pairs.forEach(part),
    close() {
      cut();
      server.close();
    },
  };
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;
