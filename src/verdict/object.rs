//! The verdict on one identity: what follows from its claims, the lists that name it, and its owners.

use super::{
    claims::{self, Claim, Standing},
    evidence::{self, IgnoredBecause, Source, Stamp},
    owners::{self, InferredOwner},
    reader::TrackedReader,
};
use crate::{
    index::{Absence, Dependencies, Index, ReportLink},
    managers::{argocd, helm},
    model::{EntryFlags, Facts, Finding, FindingType, Gap, Marks, ObjectId, ReadStatus, Reason, Subject, kinds},
};

#[derive(Default)]
pub struct Assessment {
    /// Sorted by subject.
    pub findings: Vec<Finding>,
    /// Each stamp, and the managers that it names if it counts.
    pub stamps: Vec<(Stamp, Vec<Claim>)>,
    pub inferred_owner: Option<InferredOwner>,
    pub dependencies: Dependencies,
}

struct ListingManager<'a> {
    manager: &'a ObjectId,
    flags: EntryFlags,
    doubt: Option<Reason>,
    leaving: bool,
}

struct Case<'a> {
    reader: TrackedReader<'a>,
    id: &'a ObjectId,
    read_status: ReadStatus,
    /// Through a gap, what was last seen.
    facts: Option<&'a Facts>,
    listers: Vec<ListingManager<'a>>,
    stamps: Vec<(Stamp, Vec<Claim>)>,
    findings: Vec<Finding>,
}

pub fn assess(index: &Index, id: &ObjectId) -> Assessment {
    let read_status = index.read_status(id.at(), id.namespace());
    let facts = index.facts(id);
    let info = index.catalog(id.cluster()).kinds.get(id.kind());
    let lacks_namespace = id.namespace().is_empty() && info.is_some_and(|info| info.namespaced && !info.ambiguous);
    if read_status == ReadStatus::Excluded || lacks_namespace {
        return Assessment::default();
    }
    let reader = TrackedReader::new(index);
    let inferred_owner = facts.and_then(|facts| owners::infer(&reader, id, facts));
    let has_owner = inferred_owner.is_some() || facts.is_some_and(|facts| facts.is(Marks::OWNED));
    let listers = listers(&reader, index, id, facts, read_status);
    let stamps = facts.map(|facts| stamps(&reader, id, facts, has_owner, &listers)).unwrap_or_default();
    let mut case = Case { reader, id, read_status, facts, listers, stamps, findings: Vec::new() };

    let judged = !facts.is_some_and(|facts| facts.is(Marks::UNJUDGED))
        && !case.listers.iter().any(|lister| lister.flags.contains(EntryFlags::HOOK));
    if judged {
        if case.listers.is_empty() {
            case.judge_unlisted(has_owner);
        } else {
            case.judge_missing();
            case.judge_contested();
            case.judge_prunable();
        }
        if info.is_some_and(|info| info.collectable) {
            case.judge_owners();
        }
    }
    let links = case.links(judged);
    let Case { reader, stamps, mut findings, .. } = case;
    findings.iter_mut().for_each(|finding| finding.uid = facts.map(|facts| facts.uid.clone()).unwrap_or_default());
    findings.sort_by(|a, b| a.subject.cmp(&b.subject));
    Assessment { findings, stamps, inferred_owner, dependencies: Dependencies { reads: reader.into_reads(), links } }
}

fn listers<'a>(
    reader: &TrackedReader,
    index: &'a Index,
    id: &ObjectId,
    facts: Option<&Facts>,
    read_status: ReadStatus,
) -> Vec<ListingManager<'a>> {
    let is_copy = facts.is_some_and(|facts| facts.stamps.tracking.as_ref().is_some_and(|tracking| tracking.copied));
    let not_member = match facts {
        Some(_) if is_copy => EntryFlags::NO_STATUS,
        Some(_) => EntryFlags::empty(),
        // What can't be seen may be a copy, and what is absent may be a skipped manifest.
        None if read_status.gap().is_some() => EntryFlags::NO_STATUS,
        None => EntryFlags::NOT_APPLIED,
    };
    let members =
        index.listers(id).filter(|(_, flags)| !flags.intersects(not_member) || flags.contains(EntryFlags::HOOK));
    let listers = members.filter_map(|(manager, flags)| {
        let state = reader.lister(manager)?;
        Some(ListingManager { manager, flags, doubt: claims::doubt(reader, manager, state), leaving: state.leaving })
    });
    listers.collect()
}

fn stamps(
    reader: &TrackedReader,
    id: &ObjectId,
    facts: &Facts,
    has_owner: bool,
    listers: &[ListingManager],
) -> Vec<(Stamp, Vec<Claim>)> {
    let lists = |claim: &Claim| listers.iter().any(|lister| *lister.manager == claim.manager);
    let resolved = evidence::stamps(reader, id, &facts.stamps, has_owner).into_iter().map(|stamp| {
        let counts = matches!(stamp.ignored_because, None | Some(IgnoredBecause::Secondary));
        let mut claims = if counts { claims::resolve(reader, id, &facts.stamps, &stamp) } else { Vec::new() };
        // Of several managers with one name, it means the one that lists it.
        if claims.iter().any(lists) {
            claims.retain(lists);
        }
        (stamp, claims)
    });
    resolved.collect()
}

impl Case<'_> {
    fn claims(&self) -> impl Iterator<Item = &Claim> + Clone {
        self.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_none()).flat_map(|(_, claims)| claims)
    }

    /// The live release that Helm's annotations name beside another tool's claim.
    fn secondary_release(&self) -> Option<&Claim> {
        let mut secondary =
            self.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_some()).flat_map(|(_, claims)| claims);
        secondary.find(|claim| matches!(claim.standing, Standing::LiveRelease { .. }))
    }

    fn is(&self, marks: Marks) -> bool {
        self.facts.is_some_and(|facts| facts.is(marks))
    }

    fn links(&self, judged: bool) -> Box<[(Subject, ReportLink)]> {
        let mut links: Vec<_> =
            self.findings.iter().map(|finding| (finding.subject.clone(), ReportLink::HasFinding)).collect();
        for Claim { manager, standing } in self.claims() {
            // Another installation's Application is not the one that has the same name here.
            if matches!(standing, Standing::Absent(_)) && self.reader.lister(manager).is_some() {
                continue;
            }
            links.push((manager.clone(), ReportLink::Claims));
            if let Standing::Absent(absence) = standing
                && judged
                && self.listers.is_empty()
            {
                links.push((manager.clone(), ReportLink::ImpliesReport(*absence)));
            }
        }
        links.sort();
        links.dedup();
        links.into()
    }

    fn judge_unlisted(&mut self, has_owner: bool) {
        let Some(facts) = self.facts else { return };
        let Some(first) = self.claims().next() else {
            if !has_owner {
                self.judge_unmanaged(facts);
            }
            return;
        };
        let mut doubt = None;
        for claim in self.claims() {
            let gap = match claim.standing {
                Standing::Unreadable
                | Standing::LiveRelease { .. }
                | Standing::Absent(Absence::ClaimsOnly | Absence::External) => return,
                Standing::Absent(Absence::Unknown(gap)) => Some(gap),
                Standing::Recorded { .. } if *claim.manager.kind() == *kinds::APPLICATION => {
                    match claims::is_left_out(&self.reader, self.id, &claim.manager) {
                        Ok(true) => return,
                        unsure => unsure.err(),
                    }
                }
                _ => None,
            };
            let in_list = if let Standing::Recorded { doubt } = claim.standing { doubt } else { None };
            doubt = doubt.or(gap.map(Reason::Gap)).or(in_list);
        }
        let holder = self.claims().find(|claim| claim.standing == Standing::Remote).unwrap_or(first);
        let others = self.claims().map(|claim| &claim.manager).filter(|&manager| *manager != holder.manager);
        let finding = if holder.standing == Standing::Remote {
            Finding::new(&holder.manager, Reason::ManagerIsRemote, self.id).suspecting(FindingType::Orphaned)
        } else {
            let reason =
                if matches!(first.standing, Standing::Absent(_)) { Reason::ManagerGone } else { Reason::NotListed };
            let doubt = doubt.or(self.hidden_argo_stamp(facts).map(Reason::Gap));
            // Helm takes an object over without removing the old tool's stamps.
            let adopter = self.secondary_release().filter(|_| facts.stamps.written_by("helm"));
            self.orphan(&first.manager, reason, doubt.or(adopter.map(|_| Reason::ForeignClaim)))
        };
        let finding = finding.related(others.chain(self.secondary_release().map(|claim| &claim.manager)));
        self.findings.push(finding);
    }

    /// Why Argo CD's stamps on the object might be read otherwise, were its settings known.
    fn hidden_argo_stamp(&self, facts: &Facts) -> Option<Gap> {
        let by_label =
            self.stamps.iter().any(|(s, _)| matches!(s.source, Source::InstanceLabel | Source::InstallationLabel(_)));
        let depends = by_label
            || facts.stamps.annotation(argocd::INSTALLATION_ID).is_some()
            || facts.stamps.tracking.is_none() && facts.stamps.written_by(argocd::WRITER);
        depends.then(|| self.reader.hidden_argo_config(self.id.cluster())).flatten()
    }

    fn orphan(&self, subject: &Subject, reason: Reason, doubt: Option<Reason>) -> Finding {
        let gap = self.read_status.gap().or_else(|| self.reader.hidden_managers(self.id.cluster()));
        let doubt = gap.map(Reason::Gap).or(doubt);
        let reason = match doubt {
            None if self.is(Marks::KEEP) => Reason::KeepPolicy,
            None if self.is(Marks::SKIP) => Reason::Skipped,
            _ => reason,
        };
        Finding::new(subject, reason, self.id).unless(doubt)
    }

    fn judge_unmanaged(&mut self, facts: &Facts) {
        if self.reader.settings().unmanaged && !facts.is(Marks::BUILT_IN) && self.is_judged_in_its_namespace() {
            let gap = self.reader.hidden_managers(self.id.cluster()).or(self.hidden_argo_stamp(facts));
            let field_manager = facts.stamps.field_managers.first().cloned();
            let finding = Finding { field_manager, ..Finding::new(&self.namespace(), Reason::NoManager, self.id) };
            self.findings.push(finding.unless(gap.map(Reason::Gap)));
        }
    }

    fn judge_missing(&mut self) {
        let reason = match self.read_status {
            _ if self.facts.is_some() || self.id.kind().is("batch", "Job") => return,
            ReadStatus::Read => Reason::Absent,
            ReadStatus::NotServed => Reason::KindNotServed,
            ReadStatus::Excluded | ReadStatus::Gap(_) => return,
        };
        let expecting = self.listers.iter().filter(|lister| !lister.flags.contains(EntryFlags::REQUIRES_PRUNING));
        self.findings
            .extend(expecting.map(|lister| Finding::new(lister.manager, reason, self.id).unless(lister.doubt)));
    }

    fn judge_prunable(&mut self) {
        if self.facts.is_none()
            || self.read_status != ReadStatus::Read
            || !self.listers.iter().all(|lister| lister.flags.contains(EntryFlags::REQUIRES_PRUNING))
        {
            return;
        }
        let claimed = self.claims().find_map(|claim| self.listers.iter().find(|l| *l.manager == claim.manager));
        let holder = claimed.unwrap_or(&self.listers[0]);
        let doubt = self.listers.iter().find_map(|lister| lister.doubt);
        self.findings.push(self.orphan(holder.manager, Reason::AwaitingPrune, doubt));
    }

    fn judge_contested(&mut self) {
        let may_be_skipped = self.is(Marks::SKIP) || self.facts.is_none() && self.read_status.gap().is_some();
        let rivals = self.listers.iter().filter(|lister| !lister.leaving);
        let rivals: Vec<_> =
            rivals.filter(|l| !(may_be_skipped && *l.manager.kind() == *kinds::KUSTOMIZATION)).collect();
        // Helm installs a chart's crds/ only if they are absent, and doesn't annotate them.
        let from_crds_folder = *self.id.kind() == *kinds::CRD
            && self.facts.is_none_or(|facts| facts.stamps.annotation(helm::RELEASE_NAME).is_none())
            && rivals.iter().all(|lister| *lister.manager.kind() == *kinds::HELM_RELEASE);
        if from_crds_folder {
            return;
        }
        let mut findings = Vec::new();
        let sure = rivals.iter().filter(|lister| lister.doubt.is_none()).count();
        let any_doubt = rivals.iter().find_map(|lister| lister.doubt);
        for lister in rivals.iter().filter(|_| rivals.len() > 1) {
            let others = rivals.iter().map(|other| other.manager).filter(|&other| other != lister.manager);
            let doubt = lister.doubt.or(any_doubt.filter(|_| sure < 2));
            findings.push(Finding::new(lister.manager, Reason::SharedMember, self.id).related(others).unless(doubt));
        }
        let claims = self.claims().chain(self.secondary_release()).filter(|_| self.read_status == ReadStatus::Read);
        for Claim { manager, standing } in claims.filter(|_| !rivals.is_empty()) {
            let against =
                |lister: &ListingManager, reason| Finding::new(lister.manager, reason, self.id).related([manager]);
            match *standing {
                Standing::LiveRelease { doubt } => {
                    findings
                        .extend(rivals.iter().map(|l| against(l, Reason::HelmReleaseLive).unless(doubt.or(l.doubt))));
                    let finding = Finding::new(manager, Reason::HelmReleaseLive, self.id);
                    let doubt = doubt.or(any_doubt.filter(|_| sure == 0));
                    findings.push(finding.related(rivals.iter().map(|lister| lister.manager)).unless(doubt));
                }
                Standing::Unreadable
                | Standing::Absent(Absence::External | Absence::ClaimsOnly | Absence::Unknown(_)) => {
                    findings.extend(
                        rivals.iter().map(|l| against(l, Reason::ForeignClaim).suspecting(FindingType::Contested)),
                    );
                }
                Standing::Recorded { .. } | Standing::Remote | Standing::Absent(Absence::Gone) => {}
            }
        }
        self.findings.extend(findings);
    }

    fn judge_owners(&mut self) {
        let references = self.facts.filter(|_| self.is_judged_in_its_namespace()).map_or(&[][..], Facts::owners);
        for reference in references {
            let owner = owners::resolve(&self.reader, self.id, reference);
            if let Some(reason) = owner.state.reason() {
                let finding = Finding::new(&self.namespace(), reason, self.id).related([&owner.id]);
                let undetermined = !finding.finding_type().is_problem();
                self.findings.push(if undetermined { finding.suspecting(FindingType::DanglingOwner) } else { finding });
            }
        }
    }

    /// Another cluster's namespaces have no report here.
    fn is_judged_in_its_namespace(&self) -> bool {
        self.id.is_local() && self.read_status == ReadStatus::Read
    }

    fn namespace(&self) -> Subject {
        self.id.namespace_id().unwrap_or_else(ObjectId::cluster_report)
    }
}
