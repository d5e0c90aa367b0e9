/** Why a member does not come up. Each can be the reason of `MemberJoin`, and of `Ready`. */
export const FAILURES = [
  "ImagePullFailed",
  "Unschedulable",
  "VolumeUnbound",
  "PeerUnreachable",
  "PeerTLSRejected",
  "ClusterIDMismatch",
  "MemberCrashing",
  "VolumeFull",
  "CatchUpStalled",
  "NotServing",
] as const;
export type Failure = (typeof FAILURES)[number];

/** Every reason that a condition can have. `docs/troubleshooting.md` has an entry for each. */
export const REASONS = [
  ...["PreCheckSucceed", "PreCheckFailed", "ApplyResourcesSucceed", "ApplyResourcesFailed"],
  ...["Available", "Unavailable", "DataLost", "CannotObserve", "LockedOut"],
  ...["ClusterReady", "Idle", "Creating", "Starting", "Stopping", "Stopped", "Paused", "Deleting"],
  ...["MemberJoinSucceed", "WaitingForQuorum", "Registering", "Syncing"],
  ...FAILURES,
  ...["MemberLeaveSucceed", "Leaving", "QuorumAtRisk"],
  ...["MemberUnhealthy", "MemberDataLost", "PodNotReady", "UnknownMember", "UpdatingPeerURL", "AlarmRaised"],
  ...["RolloutPending", "RollingOut", "CanaryBaking", "AwaitingPromotion", "RolloutRolledBack"],
  ...["CertificatesValid", "RotatingCA", "CAInvalid", "CAExpiring", "EnablingTLS", "NotNeeded"],
  ...["ServerCertificateInvalid", "ServerCertificatePending", "ServerCertificateExpiring", "HostNameMissing"],
  ...["VotersSpread", "TooFewVoters", "SharedNode", "SharedZone"],
  ...["UsersApplied", "UsersPending", "UserInvalid"],
  ...["Defragmenting", "MaintenanceFailed", "DataDiffers", "ForeignData", "QuotaExceeded", "VolumeExpansion"],
  ...[
    "BackupSucceeded",
    "BackupFailed",
    "BackupMissed",
    "NoBackupYet",
    "ScheduleInvalid",
    "DestinationInvalid",
    "ShippingFailed",
    "HistoryGap",
  ],
  ...["Restoring", "RestoreFailed", "Restored", "RestoreIgnored"],
  ...["SourceUnreachable", "SourceUnfit", "Checked", "Joining", "AwaitingCutover", "CuttingOver"],
  ...["Adopted", "Withdrawn", "AdoptIgnored"],
] as const;
export type Reason = (typeof REASONS)[number];

export const isFailure = (reason: string): reason is Failure => (FAILURES as readonly string[]).includes(reason);

export const CONDITIONS = [
  "ProvisioningStarted",
  "ApplyResources",
  "Available",
  "Ready",
  "Progressing",
  "MemberJoin",
  "MemberLeave",
  "FaultTolerant",
  "CertificatesReady",
  "UsersReady",
  "BackupReady",
  "Restored",
  "Adopted",
] as const;
export type ConditionType = (typeof CONDITIONS)[number];

/** The reasons of events, with their type. */
export const EVENTS = {
  LearnerAdded: "Normal",
  MemberPromoted: "Normal",
  MemberJoinFailed: "Warning",
  JoinRolledBack: "Warning",
  PeerURLUpdated: "Normal",
  MemberRemoved: "Normal",
  MemberLeaveFailed: "Warning",
  LeaderMoved: "Normal",
  CanaryStarted: "Normal",
  CanaryPromoted: "Normal",
  RolloutSucceeded: "Normal",
  RolloutRolledBack: "Warning",
  LeaderChanged: "Normal",
  MemberUnhealthy: "Warning",
  MemberRecovered: "Normal",
  QuorumLost: "Warning",
  QuorumRegained: "Normal",
  AlarmRaised: "Warning",
  ForeignData: "Warning",
  Compacted: "Warning",
  Defragmented: "Normal",
  MaintenanceFailed: "Warning",
  AlarmCleared: "Normal",
  UsersApplied: "Normal",
  CopiedSecretReplaced: "Warning",
  BackupSucceeded: "Normal",
  BackupFailed: "Warning",
  BackupMissed: "Warning",
  HistoryGap: "Warning",
  Restored: "Normal",
  RestoreSucceeded: "Normal",
  RestoreFailed: "Warning",
  AdoptionStarted: "Normal",
  CutoverStarted: "Normal",
  SourceChanged: "Normal",
  Adopted: "Normal",
  Withdrawn: "Normal",
  RequestAccepted: "Normal",
  RequestIgnored: "Warning",
  RequestCancelled: "Normal",
} as const;
export type EventReason = keyof typeof EVENTS;
