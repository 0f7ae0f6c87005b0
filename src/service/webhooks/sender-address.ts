import { BlockList, isIP } from "node:net";

/** Tells whether an address is in any of `ranges`: addresses, or ranges in CIDR notation. */
export function addressMatcher(ranges: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address) => ranges.length > 0 && list.check(address, familyOf(address));
}

/**
 * Who sent a request. Each proxy adds its peer to the end of `X-Forwarded-For`, so the header is
 * believed from the end, and only for as long as the one who wrote the entry is trusted.
 */
export function senderAddress(
  peer: string,
  forwardedFor: string | undefined,
  isTrusted: (address: string) => boolean,
): string {
  const hops = forwardedFor?.split(",") ?? [];
  let address = peer;
  while (hops.length > 0 && isTrusted(address)) {
    // Some load balancers add the port.
    const hop = (hops.pop() ?? "").trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2");
    address = isIP(hop) ? hop : "unknown";
  }
  return address.replace(/^::ffff:(?=\d+\.)/i, "");
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return address.includes(":") ? "ipv6" : "ipv4";
}
