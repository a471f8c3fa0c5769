import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { entryOf, isOn, namespaceOf, otherAddons, settingsOf } from "./catalog";
import { Installer, type Site } from "./installer";
import type { AddonName, SettingsOf } from "./schema";

export type Installers<Where extends Omit<Site, "network">> = {
  readonly [Name in AddonName]?: (addon: Installer<SettingsOf<Name>, Where>) => void;
};

/** The add-ons of one phase, before nodes or after them. Either way of giving an EKS add-on has the same address. */
export abstract class AddonSet<Where extends Omit<Site, "network">> extends Construct {
  /** Those that are installed, by name, each with its resources. */
  readonly addons = new Map<string, Installer<object, Where>>();

  /** Every resource of these add-ons, or of all of them. */
  protected resourcesOf(names: Iterable<string> = this.addons.keys()): ITerraformDependable[] {
    return [...names].flatMap((name) => this.addons.get(name)?.dependencies ?? []);
  }

  /** Installs those that are on, in the order given, and then the phase's other EKS add-ons. */
  protected install(
    site: Where,
    installers: Installers<Where>,
    beforeNodes: boolean,
    dependenciesOf: (name: string) => readonly ITerraformDependable[],
  ): void {
    const others = new Map(otherAddons(site).filter(([name]) => Boolean(entryOf(name).beforeNodes) === beforeNodes));
    const start = <Settings extends object>(name: string, settings: Settings): Installer<Settings, Where> => {
      const dependsOn = [...dependenciesOf(name), ...this.resourcesOf(entryOf(name).after ?? [])];
      const addon = new Installer<Settings, Where>(this, name, {
        site,
        namespace: namespaceOf(name),
        settings,
        dependsOn,
      });
      this.addons.set(name, addon);
      return addon;
    };
    const builtIn = <Name extends AddonName>(name: Name): void => {
      if (isOn(site, name)) installers[name]?.(start(name, settingsOf(site, name)));
    };

    for (const name of new Set([...Object.keys(installers), ...others.keys()])) {
      const other = others.get(name);
      if (!other) {
        builtIn(name as AddonName);
        continue;
      }
      const addon = start(name, other);
      const made = other.serviceAccount ? addon.eksIdentity(other.serviceAccount, {}) : {};
      addon.exactEksAddon({ ...other, ...made, podIdentity: { ...other.podIdentity, ...made.podIdentity } });
    }
  }
}
