//! What a deletion can do to an object, and why.

/// What becomes of an object. Of two causes, the greater outcome holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, serde::Serialize)]
#[strum(ascii_case_insensitive)]
pub enum Outcome {
    Kept,
    /// It rests on order, or on what couldn't be read.
    Uncertain,
    /// Its deletion is asked for, and hangs or is refused.
    Blocked,
    Deleted,
}

/// An outcome with its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub outcome: Outcome,
    pub why: Why,
}

impl Effect {
    pub fn kept(why: Why) -> Self {
        Self { outcome: Outcome::Kept, why }
    }

    pub fn uncertain(why: Why) -> Self {
        Self { outcome: Outcome::Uncertain, why }
    }

    pub fn blocked(why: Why) -> Self {
        Self { outcome: Outcome::Blocked, why }
    }

    pub fn deleted(why: Why) -> Self {
        Self { outcome: Outcome::Deleted, why }
    }

    /// Itself, or `limit` if that is less sure.
    pub fn at_most(self, limit: Self) -> Self {
        if limit.outcome < self.outcome { limit } else { self }
    }
}

/// How a deletion reaches dependents. Of two requests, the greater holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum)]
pub enum Propagation {
    Orphan,
    #[default]
    Background,
    Foreground,
}

/// What deserves a second look in an object that a deletion reaches.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(ascii_case_insensitive)]
pub enum Flag {
    /// A manager that survives lists or claims it, or its owner.
    Foreign,
    Data,
    /// Something that survives refers to it.
    InUse,
    /// An unknown controller acts on its deletion.
    Finalizer,
    /// Stored data goes for good.
    DataLoss,
    /// It is somebody else's than the target's.
    Collateral,
    /// It goes with its Namespace, and nothing will bring it back.
    Unmanaged,
    /// It is marked `allow-deletion`, or goes only because such an object goes.
    Allowed,
}

impl Flag {
    /// Whether an object with these flags is a danger.
    pub fn are_a_danger(flags: &[Self]) -> bool {
        let is_grave = |flag: &Self| matches!(flag, Self::DataLoss | Self::Collateral | Self::Unmanaged);
        flags.iter().any(is_grave) && !flags.contains(&Self::Allowed)
    }
}

macro_rules! reasons {
    ($($name:ident: $message:literal,)*) => {
        /// The reason for an outcome.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
        pub enum Why {
            $($name,)*
        }

        impl Why {
            pub fn message(self) -> &'static str {
                match self {
                    $(Self::$name => $message,)*
                }
            }
        }
    };
}

reasons! {
    Target: "You asked for its deletion.",
    Member: "Its manager deletes it.",
    Pruned: "Its manager prunes it.",
    NotGenerated: "Its ApplicationSet no longer generates it, and so deletes it.",
    Bookkeeping: "It is its manager's own storage or chart.",
    OwnerDeleted: "Its last owner goes, so the garbage collector deletes it.",
    InNamespace: "Its Namespace is deleted, and no annotation protects it from that.",
    Instance: "Its CRD is deleted, and no annotation protects it from that.",
    ServiceDeleted: "It goes with its Service.",
    Unregistered: "The API server removes it with the last CRD of its group and version.",
    AccountDeleted: "It is a token of a ServiceAccount that goes.",
    NodeDeleted: "Its Node goes, so Kubernetes deletes it.",
    ByOperator: "An operator deletes it along with its own object.",
    Recreated: "Its manager deletes it and makes it anew, as it is told to by force.",
    HookReplaced: "It is a hook, so its manager deletes it and makes it anew each time that it runs.",
    Remedied: "If its release's upgrade fails, the release is uninstalled, as its remediation says.",
    Reinstalled: "Its release is uninstalled first, because its name, its namespace or its chart's name changes.",
    Reclaimed: "Its claim goes, and its reclaim policy deletes the volume and its data.",

    Pruning: "It is the manager that prunes, and isn't deleted itself.",
    NoManager: "No manager lists it, so none prunes it.",
    NoFinalizer: "Its manager has no finalizer that deletes members.",
    Suspended: "Its manager is suspended.",
    PolicyKeeps: "Its manager is set not to delete members.",
    PruningOff: "Its manager won't prune it by itself.",
    LeftBehind: "Its manager turns to another cluster, and prunes nothing here.",
    OldNamespace: "Its release moves to another namespace, and the uninstall looks for it only there.",
    NoAccess: "Its manager's ServiceAccount or kubeconfig is missing.",
    NoStorage: "Its release has no storage to uninstall from.",
    KeepMark: "An annotation or a sync option tells its manager to keep it.",
    NotStamped: "Its manager leaves it alone, since its tracking label or annotation doesn't name that manager.",
    NotInManifest: "It isn't in the latest revision's manifest.",
    NotPermitted: "Its AppProject or Argo CD's settings exclude it, so its manager leaves it alone.",
    NeverDeleted: "Its manager never deletes such an object.",
    HasOwner: "It has an owner, so its manager leaves it alone.",
    OtherOwner: "It has another owner, which stays.",
    Orphaned: "It loses its owner reference instead.",
    NeverCollected: "The garbage collector can't handle it, or one of its owner references.",
    VolumeRetained: "Its reclaim policy keeps the volume and its data.",
    VolumeRecycled: "The volume stays, but its reclaim policy wipes its data.",
    CauseBlocked: "It stays while the deletion that would take it hangs.",

    Protected: "The API server refuses to delete it.",
    StillUsed: "It waits for something that stays and uses it.",
    WaitsForOther: "It waits for an object whose own deletion may hang.",
    NeedsConfirmation: "It waits until someone confirms the deletion.",
    FinalizerStays: "Argo CD takes only the plain finalizer off such an object, so this one stays.",
    NoProject: "Its AppProject is missing, or doesn't admit its namespace.",
    NotReconciled: "Its controller is told to skip it, so its finalizer stays.",
    CannotUninstall: "Its manifest has a kind or a version that isn't served, or its kubeconfig is missing.",

    Order: "It depends on which of two deletions comes first.",
    UnknownFinalizer: "Its StatefulSet's owner has a finalizer that isn't known. Some operators delete such claims by theirs.",
    ListInDoubt: "Its manager's list may be ahead of or behind the cluster.",
    ClusterGone: "Its ApplicationSet generates from clusters, and the one that goes may be its own.",
    UnknownVersion: "Only its Application's own option would keep it, which works from Argo CD 3.4. Set `argocd.version`.",
    AwaitsSync: "It goes when someone next syncs with pruning.",
    Moved: "It moves to another manager, and is deleted unless that one applies first. Move it in two merges: first annotate it not to be pruned, and then move it.",
    OldSettings: "It depends on what its manager sees first: the new files, its own new settings or its new variables. Change the settings or the variables in a merge of their own first.",
    ScaledDown: "Its StatefulSet gets fewer replicas, and is set to delete their volumes.",
    RenderedOtherwise: "Its manager's source isn't rendered here as the manager last saw it, so it may not leave.",
    PartNotRendered: "It leaves its source, but the merge also changes a part of that which can't be rendered.",
    Unread: "Something that decides this couldn't be read.",
}
