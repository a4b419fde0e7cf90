import { InvalidArgumentError, type Option } from "commander";
import type { Address } from "../../../shared/support/metrics/port.ts";
import { setting } from "../support/options.ts";

export function asAddress(text: string): Address {
  const [, host, port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (host === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError("Write it like 127.0.0.1:8470.");
  return { host, port: Number(port) };
}

export function metricsListenOption(): Option {
  return setting("--metrics-listen <host:port>", "serve /metrics there, without a token").argParser(
    asAddress,
  );
}
