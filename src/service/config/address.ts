import { isIP } from "node:net";
import { parsed } from "./values.js";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export const address = parsed<Address>(
  "write a host and a port, such as 127.0.0.1:8080",
  (text) => {
    const [, ipv6, host, port] =
      /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? [];
    return Number(port) <= 65_535
      ? { host: ipv6 || host || "127.0.0.1", port: Number(port) }
      : undefined;
  },
);

/** An address, or a range in CIDR notation. */
export const ipRange = parsed(
  "write an IP address or a range, such as 203.0.113.7 or 203.0.113.0/24",
  (text) => {
    const [, address = "", bits = "0"] = /^([^/%]+)(?:\/(\d+))?$/.exec(text) ?? [];
    const family = isIP(address);
    return family !== 0 && Number(bits) <= (family === 4 ? 32 : 128) ? text : undefined;
  },
);

/** The URL at which this machine reaches a listener. */
export function localUrl({ host, port }: Address): string {
  if (host === "0.0.0.0" || host === "::") return `http://127.0.0.1:${port}`;
  return host.includes(":") ? `http://[${host}]:${port}` : `http://${host}:${port}`;
}
