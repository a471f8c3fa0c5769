import { z } from "zod";
import type { Owner } from "./interfaces";
import { parseProps } from "./problems";
import { clusterName, knownAs, policyArn, region, tags } from "./values";

export const roleSettingsShape = {
  path: knownAs(/^\/([!-~]{1,510}\/)?$/, "an IAM path", 'Start and end it with a slash, as in "/eks/".')
    .optional()
    .describe('The path of every role that ekstack makes. By default "/".'),
  permissionsBoundaryArn: policyArn.optional().describe("The permissions boundary of every role that ekstack makes."),
};

const ownerSchema = z.object({
  name: clusterName,
  region,
  tags: tags.optional(),
  roleSettings: z.strictObject(roleSettingsShape).optional(),
  adopted: z.boolean().optional(),
});

/** Checks the props that name the cluster, and parts them from the module's own. */
export function takeOwner<T extends Owner>(
  where: Parameters<typeof parseProps>[0],
  props: T,
): [Owner, Omit<T, keyof Owner>] {
  const { name, region, tags, roleSettings, adopted, ...rest } = props;
  return [parseProps(where, ownerSchema, { name, region, tags, roleSettings, adopted }), rest];
}
