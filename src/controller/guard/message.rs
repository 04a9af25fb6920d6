//! What the requester is told, and what the record says. The requester may not be allowed to see what a deletion takes
//! along, so a refusal names only the target and what must be marked for it to go.

use std::collections::BTreeMap;

use super::options::Mode;
use crate::{
    impact::guard::{AllowedBecause, Cascade, Loss, Ruling, Target},
    model::{
        ALLOW_DELETION_ANNOTATION, Flag, Propagation, shell,
        text::{counted, printable},
    },
    source::ReadError,
};

pub const UNRECORDED: &str = "kube-ownership couldn't record that it allowed this deletion, so a manager's members may \
    be refused once the marked object has gone";
/// All warnings together may have about 4,096 characters.
const MAX_MARKS: usize = 5;
const MAX_NAMED_DATA: usize = 10;

/// Why there is no ruling.
#[derive(Debug, thiserror::Error)]
pub enum NoRuling {
    #[error("it is still reading the cluster")]
    Cold,
    #[error("it can't read all that this deletion may reach")]
    Gap,
    #[error("it couldn't confirm its prediction with the API server ({})", briefly(.0))]
    ReadFailed(ReadError),
    #[error("it couldn't read its records of allowed deletions ({})", briefly(.0))]
    NoRecords(ReadError),
    #[error("it had no answer in time")]
    Late,
    #[error("it can't decode the object")]
    Undecodable,
}

/// Without the addresses and paths that the whole message has.
fn briefly(error: &ReadError) -> String {
    match error {
        ReadError::Status { code, .. } => code.to_string(),
        _ => "no answer".into(),
    }
}

impl NoRuling {
    pub fn warning(&self) -> String {
        format!("kube-ownership didn't check this deletion: {self}")
    }
}

/// Why a deletion is refused.
pub enum RefusalCause<'a> {
    RefusedFlags(&'a BTreeMap<Flag, usize>),
    NoRuling(NoRuling),
}

impl RefusalCause<'_> {
    /// For the log.
    pub fn harm(&self) -> String {
        match self {
            Self::RefusedFlags(counts) => harm(counts),
            Self::NoRuling(lapse) => format!("unknown: {lapse}"),
        }
    }
}

pub fn undecodable() -> String {
    format!(
        "kube-ownership refuses to delete this: {}. To allow it, annotate it with {ALLOW_DELETION_ANNOTATION}=ITS-NAME",
        NoRuling::Undecodable
    )
}

/// Each line is a warning of its own, since one with a line break would be dropped.
pub fn refusal(
    mode: Mode,
    target: &Target,
    propagation: Propagation,
    objection: &RefusalCause,
    ruling: Option<&Ruling>,
) -> Vec<String> {
    let verb = if mode == Mode::Deny { "refuses" } else { "is only auditing, but would refuse" };
    let reason = match objection {
        RefusalCause::RefusedFlags(counts) => format!("that would {}.", harm(counts)),
        RefusalCause::NoRuling(lapse) => format!("that may destroy data, and {lapse}. Try again in a moment."),
    };
    let mut lines = vec![format!("kube-ownership {verb} to delete {}: {reason}", target.id)];
    let cascade = ruling.and_then(|ruling| ruling.cascade.as_ref());
    if let (Some(Cascade { manager, .. }), RefusalCause::RefusedFlags(_)) = (cascade, objection) {
        lines.push(format!("{} is being deleted, and nothing shows that its data was meant to go.", manager.id));
    }
    let flag = match propagation {
        Propagation::Background => "",
        Propagation::Foreground => " --cascade=foreground",
        Propagation::Orphan => " --cascade=orphan",
    };
    lines.push(format!("To see what would go: kube-ownership impact {}{flag}", named(target)));
    match ruling.map(|ruling| &ruling.to_mark[..]).unwrap_or_default() {
        [] => lines.push(format!("To allow it: {}", marking(target))),
        others => lines.extend(of_generated(target, others)),
    }
    lines.extend(cascade.into_iter().flat_map(of_cascade));
    lines
}

/// As kubectl and `impact` both take it.
fn named(Target { id, resource, .. }: &Target) -> String {
    let namespace = (!id.namespace().is_empty()).then(|| ["-n".to_owned(), id.namespace().to_string()]);
    shell::line([format!("{resource}/{}", id.name())].into_iter().chain(namespace.into_iter().flatten()))
}

fn marking(target: &Target) -> String {
    let uid = shell::quote(&target.uid.to_string());
    format!("kubectl annotate --overwrite {} {ALLOW_DELETION_ANNOTATION}={uid}", named(target))
}

/// Where a command must be run, if that is another cluster.
fn place(target: &Target) -> String {
    if target.id.is_local() { String::new() } else { format!(", in cluster {}", printable(target.id.cluster())) }
}

fn of_generated(target: &Target, to_mark: &[Target]) -> Vec<String> {
    let commands: Vec<_> = to_mark.iter().take(MAX_MARKS).map(marking).collect();
    let mut lines = vec![format!("To allow it{}: {}", place(&to_mark[0]), commands.join(" && "))];
    if to_mark.len() > MAX_MARKS {
        lines.push(format!("Then mark the other {} that `impact` names.", to_mark.len() - MAX_MARKS));
    }
    lines.push(format!(
        "Or, if its ApplicationSet no longer generates it, and so won't strip this: {}",
        marking(target)
    ));
    lines
}

fn of_cascade(Cascade { manager, keeping_patch, .. }: &Cascade) -> Vec<String> {
    let mut lines = Vec::new();
    if !manager.is_generated {
        lines.push(format!("To let all of that manager's data go{}: {}", place(manager), marking(manager)));
    }
    if let Some(patch) = keeping_patch {
        let patch = patch.to_string().replace('\'', r"\u0027");
        let command = format!("kubectl patch {} --type=merge -p '{}'", named(manager), printable(&patch));
        lines.push(format!("To keep it, and all that the manager still has{}: {command}", place(manager)));
    }
    lines
}

/// It completes "that would".
fn harm(counts: &BTreeMap<Flag, usize>) -> String {
    let each = counts.iter().map(|(&flag, &count)| {
        let objects = counted(count, "object", "objects");
        let harm = match flag {
            Flag::DataLoss => format!("destroy the data of {objects} for good"),
            Flag::Collateral => format!("remove {objects} belonging to others"),
            Flag::Unmanaged => format!("remove {objects} that nothing would bring back"),
            Flag::Foreign => format!("remove {objects} that a manager still wants"),
            Flag::Data => format!("remove {objects} holding data"),
            Flag::Finalizer => format!("remove {objects} with an unknown finalizer"),
            Flag::InUse | Flag::Allowed => format!("remove {objects}"),
        };
        format!("{harm} ({flag})")
    });
    each.collect::<Vec<_>>().join(", and ")
}

pub fn why_it_passed(allowed_because: &AllowedBecause) -> String {
    match allowed_because {
        AllowedBecause::Marked(id) => format!("{id} is marked {ALLOW_DELETION_ANNOTATION}"),
        AllowedBecause::Exempt => "the requester is exempt".into(),
        AllowedBecause::Recorded => "it continues a deletion that was allowed".into(),
        AllowedBecause::Scratch => "its StatefulSet or its owner is marked as scratch".into(),
    }
}

pub fn lost_data(loss: Option<&Loss>) -> String {
    let Some(Loss { data, .. }) = loss.filter(|loss| !loss.data.is_empty()) else { return "not known".into() };
    let mut names: Vec<_> = data.iter().take(MAX_NAMED_DATA).map(ToString::to_string).collect();
    if data.len() > MAX_NAMED_DATA {
        names.push(format!("and {} more", data.len() - MAX_NAMED_DATA));
    }
    names.join(", ")
}
