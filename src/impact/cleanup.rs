//! Sorts orphans by what deleting each would risk, and puts those that may go in order.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{
    flags::{is_data, managers_of},
    prediction::{Predictor, Question},
    users::{Usage, Users, WORKLOADS, selects, walk},
};
use crate::{
    model::{ClusterKind, Finding, Name, ObjectId, Outcome, Reason, Why, builtin, kinds},
    tools::{Estate, TOKEN_ACCOUNT, TOOLS, consequences::Request, items},
    verdict::{assess, messages::name_some},
};

const RBAC: &str = "rbac.authorization.k8s.io";
/// The kinds whose every possible user is known.
const MAY_BE_UNUSED: [(&str, &str); 6] =
    [("", "ConfigMap"), ("", "Secret"), ("", "ServiceAccount"), ("", "Service"), (RBAC, "Role"), (RBAC, "ClusterRole")];
/// Longer than any chain of users: a route uses a Service, which a Pod uses, and so on.
const MAX_ROUNDS: usize = 8;

/// The first that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, serde::Serialize)]
#[strum(ascii_case_insensitive)]
pub enum Class {
    Cascades,
    Data,
    InUse,
    Workload,
    Unused,
    Review,
}

/// An orphan with its class.
pub struct Orphan {
    pub id: ObjectId,
    pub class: Class,
    pub message: String,
    /// Those that the plan doesn't delete.
    pub used_by: Vec<ObjectId>,
    pub is_planned: bool,
    /// The planned orphans that must have gone before it does.
    pub after: Vec<ObjectId>,
}

/// All that is known of an orphan whatever the plan is.
struct Candidate<'a> {
    id: &'a ObjectId,
    /// With itself.
    takes: Vec<ObjectId>,
    usage: Usage,
    /// Its class if that comes before `InUse`, or else if it isn't in use.
    class: Class,
    message: String,
}

/// Users come before what they use.
pub fn sort(estate: &Estate, findings: &[Finding], included: &[Class]) -> Vec<Orphan> {
    let mut sorter =
        Sorter { estate, predictor: Predictor::new(estate), users: Users::new(estate), mentions: HashMap::default() };
    let findings: BTreeMap<_, _> = findings.iter().map(|finding| (&finding.object, finding)).collect();
    let candidates: Vec<_> = findings.into_values().map(|finding| sorter.examine(finding)).collect();
    // What is in use depends on the plan, and the plan on what is in use.
    let (mut deleted_by, mut orphans) = (HashMap::<&ObjectId, &ObjectId>::default(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        orphans = candidates.iter().map(|candidate| classify(candidate, &deleted_by, included)).collect();
        let planned = candidates.iter().zip(&orphans).filter(|(_, orphan): &(_, &Orphan)| orphan.is_planned);
        let next =
            planned.flat_map(|(candidate, _)| candidate.takes.iter().map(|taken| (taken, candidate.id))).collect();
        if std::mem::replace(&mut deleted_by, next) == deleted_by {
            break;
        }
    }
    let mut depths = HashMap::<ObjectId, usize>::default();
    for orphan in (0..MAX_ROUNDS).flat_map(|_| &orphans) {
        let depth = orphan.after.iter().map(|user| depths.get(user).map_or(1, |depth| depth + 1)).max();
        depths.insert(orphan.id.clone(), depth.unwrap_or_default());
    }
    orphans.sort_by_key(|orphan| (depths[&orphan.id], orphan.class == Class::Cascades));
    orphans
}

fn classify(candidate: &Candidate, deleted_by: &HashMap<&ObjectId, &ObjectId>, included: &[Class]) -> Orphan {
    let others = candidate.usage.users.iter().filter(|user| !candidate.takes.contains(user));
    let (going, staying): (Vec<_>, Vec<_>) = others.partition(|user| deleted_by.contains_key(user));
    let (class, message) = if candidate.class > Class::InUse && !staying.is_empty() {
        (Class::InUse, format!("It is used by {}", name_some(&staying)))
    } else {
        (candidate.class, candidate.message.clone())
    };
    let after: BTreeSet<_> = going.into_iter().map(|user| deleted_by[user].clone()).collect();
    Orphan {
        id: candidate.id.clone(),
        class,
        message,
        used_by: staying.into_iter().cloned().collect(),
        is_planned: candidate.id.is_local() && (class == Class::Unused || included.contains(&class)),
        after: after.into_iter().collect(),
    }
}

/// The strings in the custom resources of one namespace, each with one that holds it. `None` if some can't be read.
type Mentions = Option<HashMap<String, ObjectId>>;

struct Sorter<'a> {
    estate: &'a Estate<'a>,
    predictor: Predictor<'a>,
    users: Users<'a>,
    mentions: HashMap<(Name, Name), Mentions>,
}

impl Sorter<'_> {
    fn examine<'f>(&mut self, finding: &'f Finding) -> Candidate<'f> {
        let (id, index) = (&finding.object, self.estate.index);
        let fates = self.predictor.predict(&Question::Delete(vec![id.clone()], Request::default())).fates;
        let going = || fates.iter().filter(|(_, fate)| fate.outcome != Outcome::Kept);
        let is_own = |why| !matches!(why, Why::Member | Why::Bookkeeping | Why::InNamespace | Why::Instance);
        let is_by_a_manager =
            |cause: &Option<ObjectId>| cause.as_ref().is_some_and(|cause| index.manager(cause).is_some());
        let beyond = going()
            .filter(|(_, fate)| !is_own(fate.why) || fate.why != Why::OwnerDeleted && is_by_a_manager(&fate.cause));
        let beyond: Vec<_> = beyond.map(|(id, _)| id).collect();
        let is_unseen = going().any(|(id, _)| index.manager(id).is_some_and(|record| !record.is_checked()))
            || [&*kinds::NAMESPACE, &*kinds::CRD].contains(&id.kind())
                && (!index.gaps().is_empty() || index.excluded_kinds().next().is_some());
        let runs_pods = |id: &ObjectId| {
            id.kind().name() != "PodTemplate" && WORKLOADS.iter().any(|(group, kind)| id.kind().is(group, kind))
        };
        let usage = self.users.of(id, true);
        let (class, message) = if !beyond.is_empty() {
            (Class::Cascades, format!("It takes along {} See `kube-ownership impact`.", name_some(beyond)))
        } else if is_unseen {
            (Class::Cascades, "It may take along objects that can't be read. See `kube-ownership impact`.".into())
        } else if going().any(|(id, _)| is_data(id)) {
            (
                Class::Data,
                "It is a volume or a claim, or takes one along, and that may hold the only copy of its data.".into(),
            )
        } else if going().any(|(id, _)| runs_pods(id)) {
            (Class::Workload, "It runs Pods.".into())
        } else if let Some(doubt) = self.doubt(finding, &usage, going().map(|(id, _)| id)) {
            (Class::Review, doubt)
        } else {
            (Class::Unused, "Nothing that stays refers to it.".into())
        };
        let takes = going().filter(|(_, fate)| fate.outcome == Outcome::Deleted).map(|(id, _)| id.clone()).collect();
        Candidate { id, takes, usage, class, message }
    }

    /// Why it may be needed although nothing is seen to use it.
    fn doubt<'t>(
        &mut self,
        finding: &Finding,
        usage: &Usage,
        takes: impl Iterator<Item = &'t ObjectId>,
    ) -> Option<String> {
        let (estate, id, index) = (self.estate, &finding.object, self.estate.index);
        if !MAY_BE_UNUSED.iter().any(|(group, kind)| id.kind().is(group, kind)) {
            return Some("It can't be told what uses an object of this kind.".into());
        }
        let document = estate.document(id);
        let spec = document.as_ref().map_or(&Value::Null, |document| &document["spec"]);
        let own_managers = managers_of(index, id, &mut HashMap::default(), 0);
        let mut others = takes.flat_map(|taken| managers_of(index, taken, &mut HashMap::default(), 0));
        let is_claimed = assess(index, id).claims().next().is_some();
        let is_token = index.facts(id).is_some_and(|facts| facts.stamps.annotation(TOKEN_ACCOUNT).is_some());
        let is_aggregated = if id.kind().name() == "ClusterRole" {
            self.is_aggregated(id, document.as_ref().ok())
        } else {
            Some(false)
        };
        let (mention, are_all_read) = self.mention(id);
        let reasons = [
            (
                usage.is_incomplete || document.is_err() || is_aggregated.is_none() || !are_all_read,
                "Some of the kinds that could use it can't be read.",
            ),
            (
                finding.reason == Reason::AwaitingPrune && !is_claimed,
                "Its manager didn't apply it: another program copied the label.",
            ),
            (
                **id.namespace() == *"kube-system" || TOOLS.iter().any(|tool| tool.lives_beside(index, id)),
                "The programs of this namespace read objects by name.",
            ),
            (is_aggregated == Some(true), "It is an aggregated role, or a part of one."),
            (
                *id.kind() == *kinds::SERVICE
                    && spec["selector"].as_object().is_none_or(|selector| selector.is_empty()),
                "It has no selector, so it may stand for something outside the cluster.",
            ),
            (is_token, "It is a token, which may be in use outside the cluster."),
            (others.any(|manager| !own_managers.contains(&manager)), "It owns an object of another manager."),
        ];
        let reason = reasons.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason.to_owned());
        mention.map(|by| format!("Its name is in the spec of {by}.")).or(reason)
    }

    /// `None` if that can't be read.
    fn is_aggregated(&self, id: &ObjectId, role: Option<&Value>) -> Option<bool> {
        let (role, all) = (role?, self.estate.documents(id.at(), id.namespace()).ok()?);
        let labels = &role["metadata"]["labels"];
        let mut selectors = all.iter().flat_map(|(_, other)| items(&other["aggregationRule"]["clusterRoleSelectors"]));
        let may_select = |selector: &Value| {
            let is_named = |term: &Value| term["key"].as_str().is_some_and(|key| !labels[key].is_null());
            selects(&selector["matchLabels"], labels) || items(&selector["matchExpressions"]).iter().any(is_named)
        };
        let is_marked = labels.as_object().is_some_and(|labels| labels.keys().any(|key| key.contains("aggregate-to")));
        Some(!role["aggregationRule"].is_null() || is_marked || selectors.any(may_select))
    }

    /// A custom resource that has the object's name in its spec, and whether all that could were read.
    fn mention(&mut self, id: &ObjectId) -> (Option<ObjectId>, bool) {
        let (estate, mut found, mut are_all_read) = (self.estate, None, true);
        for namespace in HashSet::from_iter([id.namespace().clone(), Name::default()]) {
            let known = self.mentions.entry((id.cluster().clone(), namespace.clone()));
            match known.or_insert_with(|| mentions(estate, id.cluster(), &namespace)) {
                Some(mentions) => found = found.into_iter().chain(mentions.get(id.name()).cloned()).min(),
                None => are_all_read = false,
            }
        }
        (found, are_all_read)
    }
}

/// With an empty namespace, of the cluster-scoped custom resources.
fn mentions(estate: &Estate, cluster: &Name, namespace: &Name) -> Mentions {
    let (catalog, mut found) = (estate.index.catalog(cluster), HashMap::default());
    let mut are_all_read = catalog.is_complete();
    let holds_objects = |info: &crate::model::KindInfo| {
        info.watched_version.is_some() && !info.computed || info.ambiguous || !info.fresh
    };
    for (kind, _) in
        catalog.kinds.iter().filter(|(_, info)| info.namespaced != namespace.is_empty() && holds_objects(info))
    {
        if builtin::is_namespaced(kind).is_some()
            || builtin::counterpart(kind).is_some()
            || kind.group() == crate::model::GROUP
        {
            continue;
        }
        let documents = estate.documents(&ClusterKind::new(cluster, kind), namespace);
        are_all_read &= documents.is_ok();
        for (id, mut document) in documents.into_iter().flatten() {
            document.as_object_mut()?.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&&**key));
            // A reference may be written as `namespace/name`.
            walk(&document, &mut |_, value| {
                found.extend(
                    value.as_str().and_then(|text| text.rsplit('/').next()).map(|name| (name.to_owned(), id.clone())),
                )
            });
        }
    }
    are_all_read.then_some(found)
}
