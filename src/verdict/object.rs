//! The verdict on one identity: what follows from its claims, the lists that name it, and its owners.

use super::{advice, case::Case, contests, orphans, owners};
use crate::{
    index::{Dependencies, Index, ReportLink, Tie, TrackedReader},
    model::{
        ClusterKind, EntryFlags, Facts, Finding, FindingType, Marks, ObjectId, ReadStatus, Reason, Subject, builtin,
    },
    tools::{Claim, Ownership, Stamp, Standing, TOOLS, token_account},
};

/// One identity's findings, with the evidence for them.
#[derive(Default)]
pub struct Assessment {
    /// Sorted by subject.
    pub findings: Vec<Finding>,
    /// Each stamp, and the managers that it names if it counts.
    pub stamps: Vec<(Stamp, Vec<Claim>)>,
    pub inferred_owner: Option<ObjectId>,
    /// Whether some manager's entry makes it a member.
    pub is_member: bool,
    pub is_hook: bool,
    pub dependencies: Dependencies,
}

impl Assessment {
    /// The release whose annotations it carries, unless it has them from its owner.
    pub fn annotated_for(&self) -> Option<&ObjectId> {
        self.dependencies
            .ties
            .iter()
            .find_map(|tie| if let Tie::Annotated(release) = tie { Some(release) } else { None })
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_none()).flat_map(|(_, claims)| claims)
    }
}

pub fn assess(index: &Index, id: &ObjectId) -> Assessment {
    let info = index.catalog(id.cluster()).kinds.get(id.kind());
    let lacks_namespace = id.namespace().is_empty() && info.is_some_and(|info| info.namespaced && !info.ambiguous);
    let is_computed = info.is_some_and(|info| info.computed);
    if index.settings.excludes(id.kind()) || lacks_namespace || is_computed || index.judged_as(id) != *id {
        return unjudged(TrackedReader::new(index), index, id);
    }
    let reader = TrackedReader::new(index);
    let native = ClusterKind::new(id.cluster(), builtin::native(id.kind()));
    if native != *id.at() && reader.read_status(&native, id.namespace()) != ReadStatus::Read {
        // Entries are filed under the native kind, so this spelling alone would look unlisted.
        return unjudged(reader, index, id);
    }
    let case = Case::gather(&reader, index, id);
    let is_hook = case.is_hook(index);
    let is_judged = !case.is(Marks::UNJUDGED) && (case.hook_of.is_empty() || !case.members.is_empty());
    let mut findings = Vec::new();
    if is_judged {
        if !case.members.is_empty() {
            findings.extend(missing(&case));
            findings.extend(contests::judge(&case));
            findings.extend(orphans::awaiting_prune(&case));
        } else if case.claims().next().is_some() {
            findings.extend(orphans::unlisted(&case));
        } else if !is_hook || is_stray_hook(&case) {
            findings.extend(unmanaged(&case));
        }
        if !is_hook && info.is_some_and(|info| info.collectable) {
            findings.extend(dangling_owners(&case));
        }
    }
    for finding in &mut findings {
        finding.uid = case.facts.map(|facts| facts.uid.clone()).unwrap_or_default();
        advice::add(index, &case, finding);
    }
    findings.sort_by(|a, b| a.subject.cmp(&b.subject));
    let implies_reports = is_judged && case.members.is_empty() && (!is_hook || !findings.is_empty());
    let (links, is_member) = (links(&case, &findings, implies_reports), !case.members.is_empty());
    let Case { stamps, inferred_owner, .. } = case;
    let inferred_owner = inferred_owner.map(|owner| owner.id);
    let ties = ties(&reader, index, id, inferred_owner.as_ref());
    let dependencies = Dependencies { reads: reader.into_reads(), links, ties };
    Assessment { findings, stamps, inferred_owner, is_member, is_hook, dependencies }
}

/// Nothing is said of it, but it has its place in the graph.
fn unjudged(reader: TrackedReader, index: &Index, id: &ObjectId) -> Assessment {
    let ties = ties(&reader, index, id, None);
    let dependencies = Dependencies { reads: reader.into_reads(), links: Box::default(), ties };
    Assessment { dependencies, ..Assessment::default() }
}

fn ties(reader: &TrackedReader, index: &Index, id: &ObjectId, inferred_owner: Option<&ObjectId>) -> Box<[Tie]> {
    let Some(facts) = index.facts(id) else { return Box::default() };
    let mut ties = Vec::new();
    if !id.namespace().is_empty() {
        ties.push(Tie::InNamespace { cluster: id.cluster().clone(), namespace: id.namespace().clone() });
    }
    ties.extend(inferred_owner.cloned().map(Tie::InferredOwner));
    if !facts.is(Marks::OWNED) {
        TOOLS.iter().for_each(|tool| tool.add_ties(reader, id, &facts.stamps, &mut ties));
    }
    ties.extend(token_account(id, &facts.stamps).map(Tie::Token));
    ties.dedup();
    ties.into()
}

fn links(case: &Case, findings: &[Finding], implies_reports: bool) -> Box<[(Subject, ReportLink)]> {
    let mut links: Vec<_> = findings.iter().map(|finding| (finding.subject.clone(), ReportLink::HasFinding)).collect();
    for Claim { manager, standing } in case.claims() {
        // Another installation's manager is not the one that has the same name here.
        if matches!(standing, Standing::Absent(_)) && case.reader.lister(manager).is_some() {
            continue;
        }
        links.push((manager.clone(), ReportLink::Claims));
        if implies_reports && let Standing::Absent(absence) = standing {
            links.push((manager.clone(), ReportLink::ImpliesReport(*absence)));
        }
    }
    links.sort();
    links.dedup();
    links.into()
}

fn missing(case: &Case) -> Vec<Finding> {
    let reason = match case.read_status {
        _ if case.facts.is_some() || case.id.kind().is("batch", "Job") => return Vec::new(),
        ReadStatus::Read => Reason::Absent,
        ReadStatus::NotServed => Reason::KindNotServed,
        ReadStatus::Excluded | ReadStatus::Gap(_) => return Vec::new(),
    };
    let expecting = case.members.iter().filter(|entry| !entry.flags.contains(EntryFlags::REQUIRES_PRUNING));
    expecting.map(|entry| Finding::new(entry.manager, reason, case.id).unless(entry.doubt)).collect()
}

fn is_stray_hook(case: &Case) -> bool {
    case.reader.settings().unmanaged
        && case.stamped().is_some_and(|object| TOOLS.iter().any(|tool| tool.is_stray_hook(&object)))
}

fn unmanaged(case: &Case) -> Option<Finding> {
    let object = case.stamped()?;
    if !case.reader.settings().unmanaged || case.ownership() != Ownership::None || case.is(Marks::BUILT_IN) {
        return None;
    }
    let subject = home(case)?;
    let gap = case
        .reader
        .hidden_managers(case.id.cluster())
        .or_else(|| TOOLS.iter().find_map(|tool| tool.unread_settings(&object)));
    let field_manager = object.stamps.field_managers.first().map(|first| first.name.clone());
    Some(Finding { field_manager, ..Finding::new(&subject, Reason::NoManager, case.id) }.unless(gap.map(Reason::Gap)))
}

fn dangling_owners<'a>(case: &'a Case) -> impl Iterator<Item = Finding> + 'a {
    let references = if is_judged_in_its_namespace(case) { case.facts.map_or(&[][..], Facts::owners) } else { &[] };
    references.iter().filter_map(|reference| {
        let owner = owners::resolve(case.reader, case.id, reference);
        let reason = owner.state.reason()?;
        let finding = Finding::new(&home(case)?, reason, case.id).related([&owner.id]);
        Some(if finding.finding_type().is_problem() { finding } else { finding.suspecting(FindingType::DanglingOwner) })
    })
}

/// Another cluster's namespaces have no report here.
fn is_judged_in_its_namespace(case: &Case) -> bool {
    case.id.is_local() && case.read_status == ReadStatus::Read
}

/// The report for what is found of an object apart from any manager.
fn home(case: &Case) -> Option<Subject> {
    is_judged_in_its_namespace(case).then(|| case.id.namespace_id().unwrap_or_else(ObjectId::cluster_report))
}
