import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function nvidiaDevicePlugin(addon: BuiltIn<"nvidia-device-plugin">): void {
  addon.chart(CHARTS["nvidia-device-plugin"], {
    image: { repository: addon.image("nvcr.io/nvidia/k8s-device-plugin") },
    // Only AL2023 nodes get this label. Bottlerocket runs a plugin of its own.
    nodeSelector: { "nvidia.com/gpu.present": "true" },
    // GPU groups are nearly always tainted, each in its own way.
    tolerations: [{ operator: "Exists" }],
  });
}
