import ipaddr from "ipaddr.js";
import type { IpFamily } from "./interfaces";
import { shown } from "./problems";

export function cidrProblem(text: string, family: IpFamily): string | undefined {
  const kind = family === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6;
  if (!(family === "ipv4" ? ipaddr.IPv4.isValidCIDRFourPartDecimal(text) : ipaddr.IPv6.isValidCIDR(text))) {
    const example = ipaddr.IPv4.isValidFourPartDecimal(text) ? `${text}/32` : "10.0.0.0/16";
    return `${shown(text)} is not a CIDR block. Use one such as "${example}".`;
  }
  const block = `${kind.networkAddressFromCIDR(text).toString()}/${prefixLength(text)}`;
  return block === text ? undefined : `AWS would keep ${shown(text)} as "${block}". Write that.`;
}

export function prefixLength(cidr: string): number {
  return ipaddr.parseCIDR(cidr)[1];
}

export function contains(outer: string, inner: string): boolean {
  const [network, length] = ipaddr.parseCIDR(outer);
  const [address, innerLength] = ipaddr.parseCIDR(inner);
  return address.kind() === network.kind() && innerLength >= length && address.match(network, length);
}

export function overlaps(a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** Block number `index` of those that `bits` more bits cut an IPv4 block into, as Terraform's `cidrsubnet` gives. */
export function subnetOf(cidr: string, bits: number, index: number): string {
  const [network, length] = ipaddr.IPv4.parseCIDR(cidr);
  const bytes = Buffer.from(network.toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + index * 2 ** (32 - length - bits));
  return `${bytes.join(".")}/${length + bits}`;
}
