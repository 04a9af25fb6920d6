//! Entries that their manager is told never to create. The mark is only in the source, so they show only over time:
//! the manager recreates whatever else is missing.

use foldhash::HashMap;

use super::finding::Published;
use crate::{
    index::Index,
    model::{Apply, Finding, FindingType, ObjectId, Reason, Subject},
    verdict::Scope,
};

#[derive(Clone, Copy, PartialEq)]
enum Absent {
    /// Since a moment when no apply was running and this was the latest.
    Since(Apply),
    /// An apply has started since.
    DuringApply,
    ThroughApply,
}

/// One manager's entries that are absent.
#[derive(Default)]
pub struct SkippedEntries {
    absent: HashMap<ObjectId, Absent>,
    /// An adopted report had more skipped entries than it could name, and these missing ones.
    named_missing: Option<Vec<ObjectId>>,
}

impl SkippedEntries {
    pub fn adopt(findings: &[Published], omitted_undetermined: u32) -> Self {
        let with = |reason| {
            findings.iter().map(|published| &published.finding).filter(move |finding| finding.reason == reason)
        };
        let absent: HashMap<_, _> =
            with(Reason::NeverApplied).map(|finding| (finding.object.clone(), Absent::ThroughApply)).collect();
        let has_more = !absent.is_empty() && omitted_undetermined > 0;
        Self {
            absent,
            named_missing: has_more.then(|| with(Reason::Absent).map(|finding| finding.object.clone()).collect()),
        }
    }

    /// Turns the findings about entries that stayed absent through a whole successful apply into `Undetermined` ones.
    pub fn revise(&mut self, index: &Index, subject: &Subject, scope: &Scope, findings: &mut [Finding]) {
        if index.manager_gap(subject).is_some() {
            return;
        }
        let is_absent = |id: &ObjectId| index.facts(id).is_none() && index.entry_flags(subject, id).is_some();
        match scope {
            Scope::Whole => self.absent.retain(|id, _| is_absent(id)),
            Scope::Only(objects) => {
                for id in objects.iter().filter(|id| !is_absent(id)) {
                    self.absent.remove(id);
                }
            }
        }
        let Some(apply) = index.manager(subject).and_then(|manager| manager.state().last_apply) else { return };
        let mut has_seen_absent = false;
        for finding in findings {
            let is_in_doubt = finding.reason == Reason::ListInDoubt && finding.suspected == FindingType::Missing.into();
            if finding.reason != Reason::Absent && !is_in_doubt {
                continue;
            }
            has_seen_absent = true;
            let was_unnamed = self.named_missing.as_ref().is_some_and(|named| !named.contains(&finding.object));
            let state = match (self.absent.get(&finding.object).copied(), apply) {
                (None, _) if was_unnamed => Absent::ThroughApply,
                // This apply may have passed the object before it was deleted.
                (None, Apply::Running) => continue,
                (Some(Absent::ThroughApply), _) | (Some(Absent::DuringApply), Apply::Succeeded(_)) => {
                    Absent::ThroughApply
                }
                (Some(Absent::Since(before @ Apply::Succeeded(_))), Apply::Succeeded(_)) if before != apply => {
                    Absent::ThroughApply
                }
                (Some(_), Apply::Running) => Absent::DuringApply,
                (None | Some(_), _) => Absent::Since(apply),
            };
            self.absent.insert(finding.object.clone(), state);
            if state == Absent::ThroughApply {
                *finding =
                    Finding::new(subject, Reason::NeverApplied, &finding.object).suspecting(FindingType::Missing);
            }
        }
        if has_seen_absent {
            self.named_missing = None;
        }
    }
}
