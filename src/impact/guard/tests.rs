//! The rulings that a real cluster can't be made to ask for on cue: a lagging index, and gaps.

use rstest::rstest;
use serde_json::{Value, json};

use super::{AllowedBecause, Attempt, Corrections, Requester, Ruling, Verdict, rule};
use crate::{
    index::Index,
    model::{ALLOW_DELETION_ANNOTATION, Flag, Gap, LOCAL, Observation, Propagation, Settings, Uid},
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

fn marked(object: Value) -> Value {
    let name = object.name().to_owned();
    object.annotated(ALLOW_DELETION_ANNOTATION, &name)
}

fn database() -> Value {
    with_uid(object("example.com/v1", "Database", "shop", "orders"))
}

fn pod(owner: &Value) -> Value {
    with_uid(object("v1", "Pod", "operators", "postgres")).owned_by(owner)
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
        let others = [set(), kustomization(&claim()), revision(""), config_map("shop", "a"), database(), pod(&set())];
        let kinds =
            usual.iter().chain(&others).map(|object| (id(object).kind().clone(), !object.namespace().is_empty()));
        index.set_catalog(&LOCAL, catalog(kinds));
        for key in index.watchable(&LOCAL).iter() {
            index.set_gap(key, None);
        }
        for object in usual.iter().chain(more) {
            apply(&mut index, object);
        }
        Self { index, findings: FindingCache::default() }
    }

    fn observe(&self, object: &Value) -> Observation {
        let key = self.index.interests.key(id(object).at());
        decode(&key, object.to_string().as_bytes(), &self.index.settings).unwrap()
    }

    fn attempt(&self, user: &str, object: &Value) -> Attempt {
        let requester = Requester { name: user.into(), groups: vec!["team".into()], pod: None };
        Attempt { requester, ..Attempt::on(self.observe(object)) }
    }

    fn rule_on(&mut self, attempt: &Attempt) -> Ruling {
        rule(&mut self.index, &mut self.findings, attempt, Corrections::default())
    }

    fn rule(&mut self, user: &str, object: &Value) -> Ruling {
        self.rule_on(&self.attempt(user, object))
    }

    fn refused(&mut self, user: &str, object: &Value) -> Vec<(Flag, usize)> {
        match self.rule(user, object).verdict {
            Verdict::Refuse(counts) => counts.into_iter().collect(),
            Verdict::Allow => Vec::new(),
            other => panic!("it was {other:?}"),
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
    let ruling = cluster.rule(PERSON, &stamped(claim()));
    assert!(matches!(ruling.verdict, Verdict::Refuse(_)));
    assert_eq!(ruling.basis.objects, [shop(), volume(""), set(), kustomization(&claim())].iter().map(id).collect());
}

#[test]
fn allowing_a_namespace_rests_on_all_its_claims_and_their_volumes() {
    let ruling = Guarded::with(&[volume("Retain")]).rule(PERSON, &shop());
    assert_eq!(ruling.verdict, Verdict::Allow);
    assert_eq!(ruling.basis.lists, [(id(&claim()).at().clone(), "shop".into())].into());
    assert!(ruling.basis.objects.contains(&id(&volume(""))));
}

#[test]
fn what_live_reads_found_counts_for_one_ruling_and_leaves_the_index_as_it_was() {
    let mut cluster = Guarded::with(&[volume("Retain")]);
    let attempt = cluster.attempt(PERSON, &shop());
    let erasing = cluster.observe(&volume("Delete"));
    let mut verdict = |seen: &[Observation], gone: &[Value]| {
        let corrections = Corrections { seen: seen.into(), gone: gone.iter().map(id).collect() };
        rule(&mut cluster.index, &mut cluster.findings, &attempt, corrections).verdict
    };
    let seen = [erasing];
    assert_eq!(verdict(&seen, &[]), Verdict::Refuse([(Flag::DataLoss, 1)].into()));
    assert_eq!(verdict(&seen, &[claim()]), Verdict::Allow);
    assert!([claim(), volume("Retain")].iter().all(|object| cluster.index.agrees_with(&cluster.observe(object))));
}

#[rstest]
#[case::retained(vec![volume("Retain")], claim())]
#[case::its_namespace_goes(vec![terminating(shop())], claim())]
#[case::its_owner_goes(vec![terminating(set())], claim().owned_by(&set()))]
#[case::its_owner_has_gone(vec![], claim().owned_by(&set()))]
#[case::its_set_is_scratch(vec![set().annotated("kube-ownership.dev/data", "false")], claim())]
#[case::the_data_goes_already(vec![terminating(claim())], shop())]
#[case::marked_a_moment_ago(vec![], claim().annotated("kube-ownership.dev/data", "false"))]
#[case::a_namespace_with_its_own_release(vec![volume("Retain"), revision("deployed"), released(set())], shop())]
fn it_lets_through(#[case] cluster: Vec<Value>, #[case] target: Value) {
    assert_eq!(Guarded::with(&cluster).rule(PERSON, &target).verdict, Verdict::Allow);
}

#[test]
fn a_terminating_manager_is_no_permit_unless_it_is_marked() {
    let manager = terminating(kustomization(&claim()));
    let ruling = Guarded::with(std::slice::from_ref(&manager)).rule(PERSON, &stamped(claim()));
    assert!(matches!(ruling.verdict, Verdict::Refuse(_)));
    assert_eq!(ruling.cascade.unwrap().permit_uids, [Uid::parse("Kustomization-apps")]);

    let mut cluster = Guarded::with(&[marked(manager.clone())]);
    assert_eq!(
        cluster.rule(PERSON, &stamped(claim())).verdict,
        Verdict::AllowKnowingly(AllowedBecause::Marked(id(&manager)))
    );
    let kept = stamped(claim()).annotated("kustomize.toolkit.fluxcd.io/prune", "disabled");
    assert_eq!(cluster.refused(PERSON, &kept), [(Flag::DataLoss, 1)]);
    // A mark covers only what goes because its object goes.
    let mut cluster = Guarded::with(&[marked(kustomization(&claim()))]);
    assert_eq!(cluster.refused(PERSON, &stamped(claim())), [(Flag::DataLoss, 1)]);
}

#[test]
fn a_mark_counts_however_its_object_is_reached_and_the_record_has_the_data() {
    let mut cluster = Guarded::with(&[marked(stamped(claim())), kustomization(&claim())]);
    for target in [shop(), kustomization(&claim())] {
        let ruling = cluster.rule(PERSON, &target);
        assert_eq!(ruling.verdict, Verdict::AllowKnowingly(AllowedBecause::Marked(id(&claim()))));
        assert_eq!(ruling.loss.data, [id(&claim())].into());
    }
}

#[rstest]
#[case::a_stateful_sets(Some(set()), false)]
#[case::a_jobs(Some(with_uid(object("batch/v1", "Job", "operators", "deploy"))), true)]
#[case::no_pods(None, true)]
fn the_claim_of_a_database_in_git_is_left_to_a_token_of_a_workload(
    #[case] owner: Option<Value>,
    #[case] is_refused: bool,
) {
    let mut cluster = Guarded::with(&[stamped(database()), kustomization(&database())]);
    let mut attempt = cluster.attempt(OPERATOR, &claim().owned_by(&database()));
    if let Some(owner) = owner {
        apply(&mut cluster.index, &pod(&owner));
        attempt.requester.pod = Some(("postgres".into(), Uid::parse("Pod-postgres")));
    }
    assert_eq!(cluster.rule_on(&attempt).verdict != Verdict::Allow, is_refused);
}

#[rstest]
#[case::installed("", "deployed", false, true)]
#[case::only_superseded("", "superseded", false, false)]
#[case::perhaps_dropped("", "deployed", true, false)]
#[case::storage_excluded("excludeKinds: [{kind: Secret}]", "uninstalled", false, false)]
fn a_releases_object_is_collateral_only_on_proof(
    #[case] settings: &str,
    #[case] status: &str,
    #[case] is_kept: bool,
    #[case] is_refused: bool,
) {
    let guest = released(with_uid(config_map("flux", "guest")));
    let guest = if is_kept { guest.annotated("helm.sh/resource-policy", "keep") } else { guest };
    let mut cluster = Guarded::configured(settings, &[guest]);
    if settings.is_empty() {
        apply(&mut cluster.index, &revision(status));
    }
    assert_eq!(!cluster.refused(PERSON, &with_uid(namespace("flux"))).is_empty(), is_refused);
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
    let member = stamped(set());
    let manager = kustomization(&set());
    let mut cluster = Guarded::with(&[volume("Retain"), member, manager.clone()]);
    // The StatefulSet, and the claim that it made.
    assert_eq!(cluster.refused(PERSON, &shop()), [(Flag::Collateral, 2)]);
    apply(&mut cluster.index, &terminating(manager));
    assert_eq!(cluster.refused(PERSON, &shop()), []);
}

#[rstest]
#[case::the_volume(volume(""), stamped(claim()))]
#[case::the_claims_of_a_namespace(claim(), shop())]
#[case::the_claim_on_the_way(claim(), kustomization(&claim()))]
fn a_gap_may_hide_lost_data_unless_a_live_read_can_stand_in(#[case] unread: Value, #[case] target: Value) {
    let mut cluster = Guarded::with(&[stamped(claim()), kustomization(&claim())]);
    cluster.index.set_kind_gap(id(&unread).at(), Some(Gap::Stale));
    let ruling = cluster.rule(PERSON, &target);
    assert!(matches!(ruling.verdict, Verdict::Refuse(_)) && ruling.basis.objects.contains(&id(&unread)));
    cluster.index.set_kind_gap(id(&unread).at(), Some(Gap::Forbidden));
    assert_eq!(cluster.rule(PERSON, &target).verdict, Verdict::Unchecked { may_lose_data: true });
}

#[rstest]
fn an_excluded_kind_is_no_such_gap(#[values("PersistentVolume", "PersistentVolumeClaim")] kind: &str) {
    let mut cluster = Guarded::configured(&format!("excludeKinds: [{{kind: {kind}}}]"), &[]);
    cluster.index.remove(&id(&if kind == "PersistentVolume" { volume("") } else { claim() }));
    assert_eq!(cluster.rule(PERSON, &shop()).verdict, Verdict::Unchecked { may_lose_data: false });
}

#[test]
fn an_unread_manager_does_not_let_its_members_data_go() {
    let mut cluster = Guarded::with(&[stamped(claim()), kustomization(&claim())]);
    cluster.index.set_kind_gap(id(&kustomization(&claim())).at(), Some(Gap::Forbidden));
    assert_eq!(cluster.refused(PERSON, &stamped(claim())), [(Flag::DataLoss, 1)]);
}

#[test]
fn a_gap_elsewhere_does_not_undo_a_proof() {
    let mut cluster = Guarded::with(&[]);
    cluster.index.set_kind_gap(id(&config_map("shop", "a")).at(), Some(Gap::Forbidden));
    assert_eq!(cluster.refused(PERSON, &shop()), [(Flag::DataLoss, 1)]);
}

#[test]
fn it_predicts_the_object_of_the_request_and_keeps_the_index_as_it_was() {
    let armed = kustomization(&claim());
    let disarmed = kustomization(&claim()).with(json!({"spec": {"prune": false}}));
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
    assert_eq!(cluster.rule_on(&attempt).verdict != Verdict::Allow, is_refused);
}

#[test]
fn the_settings_choose_the_flags_and_who_is_exempt() {
    let mut cluster = Guarded::configured("guard: {refuse: [Data], exempt: ['admin-*']}", &[volume("Retain")]);
    assert_eq!(cluster.refused(PERSON, &claim()), [(Flag::Data, 1)]);
    let is_exempt =
        |cluster: &Guarded, user| cluster.attempt(user, &claim()).requester.is_exempt(&cluster.index.settings);
    assert_eq!([is_exempt(&cluster, PERSON), is_exempt(&cluster, "admin-1")], [false, true]);
    assert!(is_exempt(&Guarded::configured("guard: {exempt: [team]}", &[]), PERSON));
}
