export { type Attempt, describeAttempt, forgetAttempt, lastAttempt, recordingAttempt } from "./attempt";
export { type Lease, withLease } from "./lease";
export {
  type Attributes,
  addressOf,
  isInCluster,
  outputsOf,
  type Resource,
  resourcesOf,
  type State,
  type StateEntry,
} from "./state";
export { type Located, StateStore, type States } from "./store";
