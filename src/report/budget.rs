//! Anyone who can label an object can invent a manager, so reports about managers with no object are rationed.
//! Healthy Helm releases are such managers too, so a report with a problem takes the place of one without.

use foldhash::HashMap;

use crate::{
    index::{Index, Links, ReportLink},
    model::{Name, Subject},
};

const MAX_PER_NAMESPACE: usize = 200;
const MAX_REPORTS: usize = 2000;

#[derive(Clone)]
struct BudgetEntry {
    /// The claiming namespace whose share the report is counted against.
    payer: Name,
    has_problem: bool,
}

/// A subject that asks for a report.
pub struct ReportRequest<'a> {
    pub subject: &'a Subject,
    pub has_problem: bool,
    /// If so it is admitted whatever that costs.
    pub has_report: bool,
}

/// The answer to a subject that asks for a report.
pub enum Admission {
    Admitted,
    /// Admitted in place of this subject, whose report must go.
    Replaces(Subject),
    Waitlisted,
}

/// Which of the managers that exist only in labels have a report, and which wait for one.
#[derive(Default)]
pub struct Budget {
    admitted: HashMap<Subject, BudgetEntry>,
    waitlist: HashMap<Subject, BudgetEntry>,
    spent: HashMap<Name, usize>,
    /// The admitted subjects that have no problem, by payer.
    replaceable: Links<Name, Subject>,
    has_new_room: bool,
}

impl Budget {
    pub fn admit(
        &mut self,
        index: &Index,
        ReportRequest { subject, has_problem, has_report }: ReportRequest,
    ) -> Admission {
        if let Some(entry) = self.admitted.get_mut(subject) {
            self.has_new_room |= entry.has_problem && !has_problem;
            entry.has_problem = has_problem;
            self.replaceable.set(entry.payer.clone(), subject.clone(), !has_problem);
            return Admission::Admitted;
        }
        let entry = BudgetEntry { payer: self.payer(index, subject), has_problem };
        let admission = if has_report { Admission::Admitted } else { self.room_for(&entry) };
        match &admission {
            Admission::Waitlisted => {
                self.waitlist.insert(subject.clone(), entry);
                return admission;
            }
            Admission::Replaces(other) => {
                let evicted = self.refund(other).map(|entry| (other.clone(), entry));
                self.waitlist.extend(evicted);
            }
            Admission::Admitted => {}
        }
        self.waitlist.remove(subject);
        *self.spent.entry(entry.payer.clone()).or_default() += 1;
        self.replaceable.set(entry.payer.clone(), subject.clone(), !has_problem);
        self.admitted.insert(subject.clone(), entry);
        admission
    }

    /// The claiming namespace with most room pays, so that a full one can't hide a manager by claiming it too.
    fn payer(&self, index: &Index, subject: &Subject) -> Name {
        let claimants = index.linked_to(subject).filter(|(link, _)| matches!(link, ReportLink::ImpliesReport(_)));
        let namespaces = claimants.flat_map(|(_, objects)| objects.iter()).map(|object| object.namespace());
        namespaces.min_by_key(|&namespace| (self.spent(namespace), namespace)).unwrap_or(subject.namespace()).clone()
    }

    fn room_for(&self, entry: &BudgetEntry) -> Admission {
        let share_is_spent = self.spent(&entry.payer) >= MAX_PER_NAMESPACE;
        if !share_is_spent && self.admitted.len() < MAX_REPORTS {
            return Admission::Admitted;
        }
        let payer = if share_is_spent { Some(&entry.payer) } else { self.replaceable.keys().next() };
        match payer.and_then(|payer| self.replaceable.get(payer).next()) {
            Some(other) if entry.has_problem => Admission::Replaces(other.clone()),
            _ => Admission::Waitlisted,
        }
    }

    /// Forgets a subject that no longer needs a place.
    pub fn release(&mut self, subject: &Subject) {
        self.waitlist.remove(subject);
        self.has_new_room |= self.refund(subject).is_some();
    }

    fn refund(&mut self, subject: &Subject) -> Option<BudgetEntry> {
        let entry = self.admitted.remove(subject)?;
        self.replaceable.set(entry.payer.clone(), subject.clone(), false);
        match self.spent(&entry.payer) {
            0 | 1 => self.spent.remove(&entry.payer),
            spent => self.spent.insert(entry.payer.clone(), spent - 1),
        };
        Some(entry)
    }

    /// The waiting subjects that there may be room for now.
    pub fn take_waitlist(&mut self) -> Vec<Subject> {
        if !std::mem::take(&mut self.has_new_room) {
            return Vec::new();
        }
        self.waitlist.shrink_to_fit();
        let fitting = self.waitlist.iter().filter(|(_, entry)| !matches!(self.room_for(entry), Admission::Waitlisted));
        fitting.map(|(subject, _)| subject.clone()).collect()
    }

    pub fn waiting(&self) -> impl ExactSizeIterator<Item = &Subject> {
        self.waitlist.keys()
    }

    fn spent(&self, namespace: &Name) -> usize {
        self.spent.get(namespace).copied().unwrap_or_default()
    }
}
