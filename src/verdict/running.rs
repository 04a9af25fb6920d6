//! One subject's verdict as a leader follows it. An event looks at the objects that it changed, and not at the rest.

use foldhash::{HashMap, HashSet};

use super::{
    cache::FindingCache,
    subject::{Counts, SplitFindings, SubjectVerdict, add_list, claimants, headline, with_findings},
};
use crate::{
    index::Index,
    model::{ObjectId, Subject},
};

/// The objects whose findings a verdict speaks of.
pub enum Scope {
    Whole,
    Only(HashSet<ObjectId>),
}

impl Default for Scope {
    fn default() -> Self {
        Self::Only(HashSet::default())
    }
}

impl Scope {
    pub fn add(&mut self, more: impl IntoIterator<Item = ObjectId>) {
        if let Self::Only(objects) = self {
            objects.extend(more);
        }
    }
}

/// What the last verdict counted.
#[derive(Default)]
pub struct RunningVerdict {
    /// `None` if the next verdict must be whole: there was none, or some of its findings came from a list alone.
    /// Those are capped, so one object's bears on whether another's is named.
    counts: Option<Counts>,
    /// How many of each object's findings are ignored.
    ignored: HashMap<ObjectId, u32>,
}

impl RunningVerdict {
    /// The verdict now, with the findings of `scope` alone, which it widens if it must. `keep` names the objects whose
    /// findings must be kept whatever their number.
    pub fn revise(
        &mut self,
        index: &Index,
        cache: &FindingCache,
        subject: &Subject,
        scope: &mut Scope,
        keep: &dyn Fn(&ObjectId) -> bool,
    ) -> Option<SubjectVerdict> {
        let headline = headline(index, subject);
        let (mut counts, SplitFindings { findings, ignored }) = match (&*scope, self.counts) {
            (Scope::Only(objects), Some(mut counts)) if headline.is_some() => {
                counts.ignored -= objects.iter().filter_map(|object| self.ignored.remove(object)).sum::<u32>();
                (counts, cache.about(index, subject, objects.iter()))
            }
            _ => {
                *self = Self::default();
                *scope = Scope::Whole;
                headline.as_ref()?;
                (Counts::default(), cache.about(index, subject, with_findings(index, subject)))
            }
        };
        counts.claimed = claimants(index, subject);
        counts.ignored += ignored.len() as u32;
        for finding in ignored {
            *self.ignored.entry(finding.object).or_default() += 1;
        }
        let mut verdict = SubjectVerdict { headline: headline?, counts, findings };
        let has_list_findings = matches!(scope, Scope::Whole) && add_list(&mut verdict, index, subject, keep);
        self.counts = (!has_list_findings).then_some(verdict.counts);
        Some(verdict)
    }
}
