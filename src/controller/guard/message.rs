//! What the requester is told. It names only the target, since they may not be allowed to see the rest.

use super::options::Mode;
use crate::{
    impact::guard::{Attempt, Refusal},
    model::{ALLOW_DELETION_ANNOTATION, Flag, Propagation, shell, text::counted},
};

/// Why a deletion was let through without a ruling.
#[derive(Clone, Copy, Debug)]
pub enum Lapse {
    Cold,
    Gap,
    Unconfirmed,
    Late,
    Undecodable,
}

impl Lapse {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Cold => "it is still reading the cluster",
            Self::Gap => "it can't read all that this deletion may reach",
            Self::Unconfirmed => "it couldn't confirm its prediction with the API server",
            Self::Late => "it had no answer in time",
            Self::Undecodable => "it can't decode the object",
        }
    }

    pub fn warning(self) -> String {
        format!("kube-ownership didn't check this deletion: {}", self.cause())
    }
}

/// Each line is a warning of its own, since one with a line break would be dropped.
pub fn refusal(mode: Mode, resource: &str, attempt: &Attempt, refusal: &Refusal) -> Vec<String> {
    let id = &attempt.object.id;
    let verb = if mode == Mode::Deny { "refuses" } else { "is only auditing, but would refuse" };
    let namespace = (!id.namespace().is_empty()).then(|| ["-n".to_owned(), id.namespace().to_string()]);
    let target = shell::line([format!("{resource}/{}", id.name())].into_iter().chain(namespace.into_iter().flatten()));
    let cascade = match attempt.propagation() {
        Propagation::Background => "",
        Propagation::Foreground => " --cascade=foreground",
        Propagation::Orphan => " --cascade=orphan",
    };
    let uid = shell::quote(&attempt.object.facts.uid.to_string());
    vec![
        format!("kube-ownership {verb} to delete {id}: that would {}.", harm(refusal)),
        format!("To see what would go: kube-ownership impact {target}{cascade}"),
        format!("To allow it: kubectl annotate --overwrite {target} {ALLOW_DELETION_ANNOTATION}={uid}"),
    ]
}

/// It completes "that would".
pub fn harm(refusal: &Refusal) -> String {
    let each = refusal.counts.iter().map(|(&flag, &count)| {
        let objects = counted(count, "object", "objects");
        let harm = match flag {
            Flag::DataLoss => format!("destroy the data of {objects} for good"),
            Flag::Collateral => format!("remove {objects} belonging to others"),
            Flag::Unmanaged => format!("remove {objects} that nothing would bring back"),
            Flag::Foreign => format!("remove {objects} that a manager still wants"),
            Flag::Data => format!("remove {objects} holding data"),
            Flag::Allowed => format!("remove {objects} whose deletion is allowed"),
            Flag::InUse => format!("remove {objects} in use"),
            Flag::Finalizer => format!("remove {objects} with an unknown finalizer"),
        };
        format!("{harm} ({flag})")
    });
    each.collect::<Vec<_>>().join(", and ")
}
