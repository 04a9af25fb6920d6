//! Keeps every object's findings current, judging again only what the index has queued.

use foldhash::HashMap;

use super::object::assess;
use crate::{
    index::{Dirty, Index},
    model::{Finding, ObjectId, Subject},
    tools,
};

/// Every object's findings, before any settling.
#[derive(Default)]
pub struct FindingCache {
    /// Sorted by subject. Most objects have none, and no entry here.
    findings: HashMap<ObjectId, Box<[Finding]>>,
}

impl FindingCache {
    /// Catches up with the index, and says which subjects that touched.
    pub fn refresh(&mut self, index: &mut Index) -> Dirty {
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
        index.take_dirty()
    }

    /// An object's findings on one subject's report.
    pub(super) fn findings(&self, object: &ObjectId, subject: &Subject) -> impl Iterator<Item = &Finding> {
        let all = self.findings.get(object).map_or(&[][..], |findings| findings);
        let from = all.partition_point(|finding| finding.subject < *subject);
        all[from..].iter().take_while(move |finding| finding.subject == *subject)
    }
}
