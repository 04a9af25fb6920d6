//! Keeps every object's findings current, judging again only what the index has queued.

use foldhash::HashMap;

use super::object::assess;
use crate::{
    index::{Dirty, Index},
    model::{Finding, ObjectId, Subject},
    tools,
};

/// How many objects that are gone may always wait to be forgotten.
const MAX_SURPLUS: usize = 10_000;

/// Every object's findings, before any settling.
#[derive(Default)]
pub struct FindingCache {
    /// Sorted by subject. Most objects have none, and no entry here.
    findings: HashMap<ObjectId, Box<[Finding]>>,
}

impl FindingCache {
    /// Catches up with the index, and says which subjects that touched.
    pub fn refresh(&mut self, index: &mut Index) -> Dirty {
        self.catch_up(index);
        index.take_dirty()
    }

    /// Makes the graph current, and leaves what that touched for the next `refresh`.
    pub fn catch_up(&mut self, index: &mut Index) {
        tools::derive(index);
        // One verdict can outdate another, so the queue can fill again.
        while let queue = index.take_queue()
            && !queue.is_empty()
        {
            for id in queue {
                let assessment = assess(index, &id);
                index.record(&id, assessment.dependencies);
                if assessment.findings.is_empty() {
                    self.findings.remove(&id);
                } else {
                    self.findings.insert(id, assessment.findings.into());
                }
            }
        }
        if self.findings.len() < self.findings.capacity() / 4 {
            self.findings.shrink_to_fit();
        }
    }

    /// Stands in for `refresh` while nobody needs the verdicts. Under a gap nearly every object has a finding, which
    /// costs half as much memory again; but an object that is gone is forgotten only when it is judged.
    pub fn forget_if_piled_up(&mut self, index: &mut Index) {
        tools::derive(index);
        if index.queued() > 2 * index.live_objects() + MAX_SURPLUS {
            self.refresh(index);
        }
    }

    /// An object's findings on one subject's report.
    pub(super) fn findings(&self, object: &ObjectId, subject: &Subject) -> impl Iterator<Item = &Finding> {
        let all = self.findings.get(object).map_or(&[][..], |findings| findings);
        let from = all.partition_point(|finding| finding.subject < *subject);
        all[from..].iter().take_while(move |finding| finding.subject == *subject)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{apply, id, objects::config_map};

    #[test]
    fn objects_that_come_and_go_unjudged_pile_up_only_so_far() {
        let mut index = tools::new_index(Default::default());
        let mut cache = FindingCache::default();
        let populations = (0..MAX_SURPLUS + 100).map(|number| {
            let object = config_map("ns", &number.to_string());
            apply(&mut index, &object);
            index.remove(&id(&object));
            cache.forget_if_piled_up(&mut index);
            index.population(id(&object).at())
        });
        assert_eq!(populations.max(), Some(MAX_SURPLUS));
    }
}
