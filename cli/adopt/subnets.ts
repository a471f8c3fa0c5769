import { type Aws, all } from "../aws";

export interface Subnet {
  readonly id: string;
  readonly zone: string;
  /** Whether it has a route to an internet gateway. */
  readonly isPublic: boolean;
}

/** Those of the subnets that still exist, in the order given. */
export async function readSubnets({ ec2 }: Aws, vpcId: string, ids: readonly string[]): Promise<Subnet[]> {
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  const [subnets, tables] = await Promise.all([
    all(ec2.paginateDescribeSubnets({ Filters }), (page) => page.Subnets),
    all(ec2.paginateDescribeRouteTables({ Filters }), (page) => page.RouteTables),
  ]);
  const main = tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  return [...new Set(ids)].flatMap((id) => {
    const zone = subnets.find(({ SubnetId }) => SubnetId === id)?.AvailabilityZone;
    const table = tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === id)) ?? main;
    const isPublic = table?.Routes?.some(({ GatewayId }) => GatewayId?.startsWith("igw-")) ?? false;
    return zone ? { id, zone, isPublic } : [];
  });
}
