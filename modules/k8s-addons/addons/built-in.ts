import type { Installer, Site } from "../installer";
import type { AddonName, SettingsOf } from "../schema";

/** What the file of one of ekstack's add-ons is given. */
export type BuiltIn<Name extends AddonName> = Installer<SettingsOf<Name>>;

/** The same for one that comes before nodes, and so needs no network. */
export type CoreBuiltIn<Name extends AddonName> = Installer<SettingsOf<Name>, Omit<Site, "network">>;
