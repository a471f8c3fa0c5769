export const OTHER_VERSION = "it was chosen for another version of Kubernetes.";

const CONTROL_PLANE_TUNING = "ekstack does not tune the control plane. Set this through the EKS API.";
const OUTPOSTS = "ekstack does not build on Outposts, so this will run in the region.";
const LOCAL_ZONES = "ekstack does not build in Local Zones, so this will run in the region's own zones.";
const IN_TEMPLATE = "ekstack's launch templates lack this. A managed group can take a launchTemplate of your own.";

/** What to do instead, by the key of a setting that ekstack has no place for. */
const REASONS = new Map<PropertyKey | undefined, string>(
  Object.entries({
    additionalVolumes: IN_TEMPLATE,
    capabilities: "ekstack does not manage EKS capabilities. Create them through the EKS API.",
    capacityReservation: IN_TEMPLATE,
    classicLoadBalancerNames: "ekstack attaches no Classic Load Balancer. Use targetGroupArns.",
    controlPlaneScalingConfig: CONTROL_PLANE_TUNING,
    cpuCredits: IN_TEMPLATE,
    ebsOptimized: "ekstack leaves this to the instance type. All current ones have it on.",
    efaEnabled: IN_TEMPLATE,
    enclaveEnabled: IN_TEMPLATE,
    gitops: 'ekstack does not bootstrap Flux. Run "flux bootstrap" once the cluster is up.',
    instanceMarketOptions: IN_TEMPLATE,
    kubeAPIServerConfig: CONTROL_PLANE_TUNING,
    kubeControllerManagerConfig: CONTROL_PLANE_TUNING,
    kubeSchedulerConfig: CONTROL_PLANE_TUNING,
    localZones: LOCAL_ZONES,
    maxPrice: "ekstack sets no price limit: spot nodes cost at most the on-demand price.",
    outpost: OUTPOSTS,
    outpostARN: OUTPOSTS,
    placement: IN_TEMPLATE,
    roleName: "ekstack names an add-on's role itself.",
    remoteNetworkConfig: "ekstack has no hybrid nodes.",
  }),
);

export function reasonFor(path: readonly PropertyKey[]): string {
  return REASONS.get(path.at(-1)) ?? "ekstack has no such setting.";
}
