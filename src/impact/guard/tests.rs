//! The rulings that a real cluster can't be made to ask for on cue: a lagging index, and gaps.

use rstest::rstest;
use serde_json::{Value, json};

use super::{Attempt, Ruling, rule};
use crate::{
    index::Index,
    model::{Flag, Gap, LOCAL, Propagation, Settings},
    source::decode,
    testing::{
        apply, catalog, id,
        objects::{With, config_map, namespace, object, secret, stateful_set, volume_claim, with_finalizers},
    },
    tools::{is_tracking_label, new_index},
    verdict::FindingCache,
};

const PERSON: &str = "someone";
const OPERATOR: &str = "system:serviceaccount:operators:postgres";

fn with_uid(object: Value) -> Value {
    let uid = format!("{}-{}", object.kind(), object.name());
    object.with(json!({"metadata": {"uid": uid}}))
}

fn terminating(object: Value) -> Value {
    object.with(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))
}

fn shop() -> Value {
    with_uid(namespace("shop"))
}

fn claim() -> Value {
    with_uid(volume_claim("shop", "data-db-0")).with(json!({"spec": {"volumeName": "disk"}}))
}

fn volume(policy: &str) -> Value {
    let spec = json!({"claimRef": {"namespace": "shop", "name": "data-db-0"}, "persistentVolumeReclaimPolicy": policy});
    with_uid(object("v1", "PersistentVolume", "", "disk")).with(json!({"spec": spec}))
}

fn set() -> Value {
    with_uid(stateful_set("shop", "db"))
}

fn kustomization(member: &Value) -> Value {
    let entry = format!("{}_{}_{}_{}", member.namespace(), member.name(), member.group(), member.kind());
    let body = json!({"spec": {"prune": true}, "status": {"inventory": {"entries": [{"id": entry, "v": "v1"}]}}});
    let manager = with_uid(object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux", "apps")).with(body);
    with_finalizers(manager, &["finalizers.fluxcd.io"])
}

fn stamped(member: Value) -> Value {
    member
        .labelled("kustomize.toolkit.fluxcd.io/name", "apps")
        .labelled("kustomize.toolkit.fluxcd.io/namespace", "flux")
}

fn revision(status: &str) -> Value {
    let labels = json!({"owner": "helm", "name": "db", "version": "1", "status": status});
    with_uid(secret("shop", "sh.helm.release.v1.db.v1")).with(json!({"metadata": {"labels": labels}}))
}

fn released(member: Value) -> Value {
    let member =
        member.annotated("meta.helm.sh/release-name", "db").annotated("meta.helm.sh/release-namespace", "shop");
    member.labelled("app.kubernetes.io/managed-by", "Helm")
}

struct Guarded {
    index: Index,
    findings: FindingCache,
}

impl Guarded {
    /// A Namespace with a bound claim, which `more` may replace.
    fn with(more: &[Value]) -> Self {
        Self::configured("", more)
    }

    fn configured(settings: &str, more: &[Value]) -> Self {
        let mut index = new_index(Settings::parse(settings.as_bytes(), is_tracking_label).unwrap().into());
        let usual = [shop(), namespace("flux"), claim(), volume("Delete")];
        let others = [set(), kustomization(&claim()), revision(""), config_map("shop", "a")];
        let kinds =
            usual.iter().chain(&others).map(|object| (id(object).kind().clone(), !object.namespace().is_empty()));
        index.set_catalog(&LOCAL, catalog(kinds));
        index.watchable(&LOCAL).iter().for_each(|key| index.set_gap(key, None));
        usual.iter().chain(more).for_each(|object| apply(&mut index, object));
        Self { index, findings: FindingCache::default() }
    }

    fn attempt(&self, user: &str, object: &Value) -> Attempt {
        let key = self.index.interests.key(id(object).at());
        Attempt {
            object: decode(&key, object.to_string().as_bytes(), &self.index.settings).unwrap(),
            is_allowed: false,
            is_released: false,
            requested_propagation: None,
            user: user.into(),
            groups: vec!["team".into()],
        }
    }

    fn rule(&mut self, user: &str, object: &Value) -> Ruling {
        let attempt = self.attempt(user, object);
        rule(&mut self.index, &mut self.findings, &attempt)
    }

    fn refused(&mut self, user: &str, object: &Value) -> Vec<(Flag, usize)> {
        match self.rule(user, object) {
            Ruling::Refuse(refusal) => refusal.counts.into_iter().collect(),
            Ruling::Allow => Vec::new(),
            Ruling::Unchecked => panic!("it went unchecked"),
        }
    }
}

#[rstest]
fn a_claim_and_its_volume_are_one_loss(#[values(shop(), claim(), volume("Delete"))] target: Value) {
    assert_eq!(Guarded::with(&[]).refused(PERSON, &target), [(Flag::DataLoss, 1)]);
}

#[test]
fn a_refusal_rests_on_all_that_could_overturn_it() {
    let mut cluster = Guarded::with(&[stamped(claim()), kustomization(&claim())]);
    let Ruling::Refuse(refusal) = cluster.rule(PERSON, &stamped(claim())) else { panic!("it wasn't refused") };
    assert_eq!(refusal.rests_on, [shop(), volume(""), kustomization(&claim())].iter().map(id).collect());
}

#[rstest]
#[case::retained(vec![volume("Retain")], claim())]
#[case::its_namespace_goes(vec![terminating(shop())], claim())]
#[case::its_owner_goes(vec![terminating(set())], claim().owned_by(&set()))]
#[case::its_owner_has_gone(vec![], claim().owned_by(&set()))]
#[case::its_manager_goes(vec![terminating(kustomization(&claim()))], stamped(claim()))]
#[case::the_data_goes_already(vec![terminating(claim())], shop())]
#[case::marked_a_moment_ago(vec![], claim().annotated("kube-ownership.dev/data", "false"))]
#[case::a_namespace_with_its_own_release(vec![volume("Retain"), revision("deployed"), released(set())], shop())]
fn it_lets_through(#[case] cluster: Vec<Value>, #[case] target: Value) {
    assert_eq!(Guarded::with(&cluster).rule(PERSON, &target), Ruling::Allow);
}

#[rstest]
#[case::its_own_claim(OPERATOR, vec![], claim(), false)]
#[case::a_member(OPERATOR, vec![kustomization(&claim())], stamped(claim()), true)]
#[case::the_claim_of_a_member(OPERATOR, vec![stamped(set()), kustomization(&set())], claim(), true)]
#[case::a_namespace(OPERATOR, vec![], shop(), true)]
#[case::a_release_being_uninstalled(OPERATOR, vec![revision("uninstalling")], released(claim()), true)]
#[case::for_a_person("system:serviceaccount:argocd:my-argocd-server", vec![], claim(), true)]
#[case::for_a_hub("system:serviceaccount:kube-system:argocd-manager", vec![], claim(), true)]
fn a_service_account_may_delete_only_what_is_its_own(
    #[case] user: &str,
    #[case] cluster: Vec<Value>,
    #[case] target: Value,
    #[case] is_refused: bool,
) {
    assert_eq!(!Guarded::with(&cluster).refused(user, &target).is_empty(), is_refused);
}

#[test]
fn another_managers_member_is_collateral_until_that_manager_goes() {
    let (member, manager) = (stamped(set()), kustomization(&set()));
    let mut cluster = Guarded::with(&[volume("Retain"), member, manager.clone()]);
    // The StatefulSet, and the claim that it made.
    assert_eq!(cluster.refused(PERSON, &shop()), [(Flag::Collateral, 2)]);
    apply(&mut cluster.index, &terminating(manager));
    assert_eq!(cluster.refused(PERSON, &shop()), []);
}

#[rstest]
#[case::the_volume(volume(""), stamped(claim()))]
#[case::a_manager_that_may_be_terminating(kustomization(&claim()), stamped(claim()))]
#[case::the_claim_on_the_way(claim(), kustomization(&claim()))]
fn a_gap_leaves_it_unchecked(
    #[case] unread: Value,
    #[case] target: Value,
    #[values(Gap::Forbidden, Gap::Stale)] gap: Gap,
) {
    let mut cluster = Guarded::with(&[stamped(claim()), kustomization(&claim())]);
    assert_eq!(cluster.refused(PERSON, &target), [(Flag::DataLoss, 1)]);
    cluster.index.set_kind_gap(id(&unread).at(), Some(gap));
    assert_eq!(cluster.rule(PERSON, &target), Ruling::Unchecked);
}

#[test]
fn a_gap_elsewhere_does_not_undo_a_proof() {
    let mut cluster = Guarded::with(&[]);
    cluster.index.set_kind_gap(id(&config_map("shop", "a")).at(), Some(Gap::Forbidden));
    assert_eq!(cluster.refused(PERSON, &shop()), [(Flag::DataLoss, 1)]);
}

#[test]
fn it_predicts_the_object_of_the_request_and_keeps_the_index_as_it_was() {
    let (armed, disarmed) = (kustomization(&claim()), kustomization(&claim()).with(json!({"spec": {"prune": false}})));
    let mut cluster = Guarded::with(&[stamped(claim()), disarmed.clone()]);
    assert_eq!(cluster.refused(PERSON, &armed), [(Flag::DataLoss, 1)]);
    assert!(cluster.index.agrees_with(&cluster.attempt(PERSON, &disarmed).object));

    let mut cluster = Guarded::with(&[stamped(claim())]);
    assert_eq!(cluster.refused(PERSON, &armed), [(Flag::DataLoss, 1)]);
    assert!(cluster.index.facts(&id(&armed)).is_none() && cluster.index.departed(&id(&armed)).is_none());
}

#[rstest]
#[case(None, &[], true)]
#[case(Some(Propagation::Orphan), &[], false)]
#[case(None, &["orphan"], false)]
#[case(Some(Propagation::Background), &["orphan"], true)]
fn it_follows_the_propagation_policy(
    #[case] requested_propagation: Option<Propagation>,
    #[case] finalizers: &[&str],
    #[case] is_refused: bool,
) {
    let mut cluster = Guarded::with(&[set(), claim().owned_by(&set())]);
    let attempt = Attempt { requested_propagation, ..cluster.attempt(PERSON, &with_finalizers(set(), finalizers)) };
    assert_eq!(rule(&mut cluster.index, &mut cluster.findings, &attempt) != Ruling::Allow, is_refused);
}

#[test]
fn the_settings_choose_the_flags_and_who_is_exempt() {
    let mut cluster = Guarded::configured("guard: {refuse: [Data], exempt: ['admin-*']}", &[volume("Retain")]);
    assert_eq!(cluster.refused(PERSON, &claim()), [(Flag::Data, 1)]);
    let is_exempt = |cluster: &Guarded, user| cluster.attempt(user, &claim()).needs_no_ruling(&cluster.index.settings);
    assert_eq!([is_exempt(&cluster, PERSON), is_exempt(&cluster, "admin-1")], [false, true]);
    assert!(is_exempt(&Guarded::configured("guard: {exempt: [team]}", &[]), PERSON));
}
