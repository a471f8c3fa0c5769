import type { ControlPlane } from "../../shared/interfaces";
import type { NodeIdentity } from "../identity";

/** What a node needs to join a cluster. For a managed group on AWS's image, EKS adds this itself. */
export interface Joining extends NodeIdentity {
  readonly cluster: Pick<ControlPlane, "name" | "endpoint" | "certificateAuthority" | "serviceCidr" | "dnsAddress">;
}

/**
 * Writes what is not ASCII as the escapes that TOML and YAML share for quoted text.
 * Terraform would otherwise normalise it, and so change its bytes.
 */
export function inAscii(document: string): string {
  return document.replace(/[^\0-~]/gu, (character) => {
    const hex = character.codePointAt(0)?.toString(16) ?? "";
    return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}
