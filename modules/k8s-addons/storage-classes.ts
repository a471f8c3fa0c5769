import { StorageClassV1 } from "@cdktf/provider-kubernetes/lib/storage-class-v1";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { literalMap } from "../shared/text";
import { AUTO_MODE_PROVISIONER, provisionerOf, type Storage, storageClassesOf } from "./storage";

/** Not through Helm: a class's parameters cannot change, and this provider replaces the class when they do. */
export class StorageClasses extends Construct {
  readonly resources: StorageClassV1[] = [];

  constructor(scope: Construct, id: string, storage: Storage, dependsOn: readonly ITerraformDependable[]) {
    super(scope, id);
    const provisioner = provisionerOf(storage);
    if (!provisioner) return;
    const auto = provisioner === AUTO_MODE_PROVISIONER;
    for (const [name, settings] of storageClassesOf(storage)) {
      const { type = "gp3", kmsKeyArn, reclaimPolicy = "Delete", parameters } = settings;
      const annotations = settings.default ? { "storageclass.kubernetes.io/is-default-class": "true" } : undefined;
      const resource = new StorageClassV1(this, name, {
        metadata: { name, annotations, labels: { "app.kubernetes.io/managed-by": "ekstack" } },
        storageProvisioner: provisioner,
        parameters: literalMap({ type, encrypted: "true", ...(kmsKeyArn && { kmsKeyId: kmsKeyArn }), ...parameters }),
        reclaimPolicy,
        // A volume is tied to a zone, so it is made once its pod has one.
        volumeBindingMode: "WaitForFirstConsumer",
        allowVolumeExpansion: true,
        allowedTopologies: auto
          ? { matchLabelExpressions: [{ key: "eks.amazonaws.com/compute-type", values: ["auto"] }] }
          : undefined,
        dependsOn: [...dependsOn],
      });
      this.resources.push(resource);
    }
  }
}
