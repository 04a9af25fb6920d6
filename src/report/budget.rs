//! Anyone who can label an object can invent a manager, so reports about managers with no object are rationed.

use foldhash::HashMap;

use crate::{
    index::{Index, ReportLink},
    model::{Name, Subject},
};

const MAX_PER_NAMESPACE: usize = 200;
const MAX_REPORTS: usize = 2000;

#[derive(Default)]
pub struct Budget {
    /// Each with the claiming namespace that pays for it.
    admitted: HashMap<Subject, Name>,
    waiting: HashMap<Subject, Name>,
    spent: HashMap<Name, usize>,
    has_new_room: bool,
}

impl Budget {
    /// Whether the subject may have a report. One that has a report keeps it.
    pub fn admit(&mut self, index: &Index, subject: &Subject, is_incumbent: bool) -> bool {
        if self.admitted.contains_key(subject) {
            return true;
        }
        let claimants = index
            .linked_to(subject)
            .filter(|(link, _)| matches!(link, ReportLink::ImpliesReport(_)))
            .flat_map(|(_, all)| all);
        // The namespace with most room pays, so that a full one can't hide a manager by claiming it too.
        let payer =
            claimants.map(|object| object.namespace()).min_by_key(|&namespace| (self.spent(namespace), namespace));
        let payer = payer.unwrap_or(subject.namespace()).clone();
        if !is_incumbent && (self.admitted.len() >= MAX_REPORTS || self.spent(&payer) >= MAX_PER_NAMESPACE) {
            self.waiting.insert(subject.clone(), payer);
            return false;
        }
        self.waiting.remove(subject);
        *self.spent.entry(payer.clone()).or_default() += 1;
        self.admitted.insert(subject.clone(), payer);
        true
    }

    pub fn release(&mut self, subject: &Subject) {
        self.waiting.remove(subject);
        if let Some(payer) = self.admitted.remove(subject) {
            self.has_new_room = true;
            match self.spent(&payer) {
                0 | 1 => self.spent.remove(&payer),
                spent => self.spent.insert(payer, spent - 1),
            };
        }
    }

    /// The waiting subjects that there may be room for now.
    pub fn take_waitlist(&mut self) -> Vec<Subject> {
        if !std::mem::take(&mut self.has_new_room) {
            return Vec::new();
        }
        self.waiting.shrink_to_fit();
        let waitlist = self.waiting.iter().filter(|(_, payer)| self.spent(payer) < MAX_PER_NAMESPACE);
        waitlist.map(|(subject, _)| subject.clone()).collect()
    }

    pub fn waiting(&self) -> impl ExactSizeIterator<Item = &Subject> {
        self.waiting.keys()
    }

    fn spent(&self, namespace: &Name) -> usize {
        self.spent.get(namespace).copied().unwrap_or_default()
    }
}
