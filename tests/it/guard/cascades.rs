//! A terminating manager's members go only if its own deletion was allowed knowingly, and then none of them hangs.

use rstest::rstest;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    Guarded,
    argo::{CONTROLLER, shop},
    erasing_cluster,
};
use crate::support::{
    argo::{Argo, FINALIZER, application},
    balancer::Balancer,
    controller::{Controller, QUIET},
    eventually, guard,
    objects::{With, namespace, with_finalizers},
    process::free_port,
    stays,
    volumes::Disk,
};

pub const LET_GO: &str = "To let all of that manager's data go";
pub const KEEP_IT: &str = "To keep it, and all that the manager still has";

/// Two replicas behind the chart's Service.
pub struct TwoReplicas {
    pub scene: Guarded,
    pub second: Controller,
    second_address: String,
    service: Balancer,
}

impl TwoReplicas {
    /// At first, only the scene's own is asked.
    pub fn start(values: Value) -> Self {
        let cluster = erasing_cluster();
        guard::install(&cluster, values);
        let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let [first, second] = addresses.each_ref().map(|address| guard::replica(&cluster, address));
        let service = Balancer::start(&guard::address(&cluster.api), &addresses[..1]);
        guard::wait_until_asked(&cluster.api, &first);
        Self { scene: Guarded { guard: first, cluster }, second, second_address: addresses[1].clone(), service }
    }

    pub fn ask_only_the_second(&self) {
        self.service.send_only_to(std::slice::from_ref(&self.second_address));
        guard::wait_until_asked(&self.scene.cluster.api, &self.second);
    }

    pub fn assert_nothing_was_refused(&self) {
        assert_eq!([guard::refusals(&self.scene.guard), guard::refusals(&self.second)].concat(), [Value::Null; 0]);
    }
}

/// The command that a refusal gives after these words, quotes and all.
pub fn command_after<'a>(refusal: &'a str, words: &str) -> &'a str {
    let line =
        refusal.lines().find(|line| line.starts_with(words)).unwrap_or_else(|| panic!("no `{words}` in: {refusal}"));
    line.split_once(": ").unwrap().1
}

#[rstest]
fn an_application_that_was_deleted_unseen_hangs_until_its_data_is_let_go_or_kept(#[values(LET_GO, KEEP_IT)] way: &str) {
    let mut scene = Guarded::start();
    let argo = Argo::start(&scene.cluster);
    let (shop, disk) = shop(&scene, &argo);
    scene.stop_guard();
    argo.signal(Signal::STOP);
    scene.passes("kubectl delete application shop -n argocd --wait=false");
    scene.start_guard();
    argo.signal(Signal::CONT);
    scene.wait_until_refused(CONTROLLER, "PersistentVolumeClaim shop/orders");
    stays(QUIET, || scene.assert_untouched(&disk));

    let said = scene.refused("kubectl delete pvc orders -n shop");
    assert!(said.contains("Application argocd/shop is being deleted"), "{said}");
    scene.passes(&format!("{} > /dev/null", command_after(&said, way)));
    scene.wait_until_gone(&[&shop]);
    if way == LET_GO {
        scene.wait_until_erased(&disk);
        assert!(guard::records(&scene.cluster.api)[0].to_string().contains("Application argocd/shop is marked"));
    } else {
        stays(QUIET, || scene.assert_untouched(&disk));
    }
}

#[rstest]
fn a_parent_of_nested_applications_goes_with_all_its_data_whichever_replica_is_asked(
    #[values("marked", "exempt")] how: &str,
) {
    let replicas = TwoReplicas::start(json!({"exempt": ["on-call"]}));
    let scene = &replicas.scene;
    let api = &scene.cluster.api;
    let mut argo = Argo::start(&scene.cluster);
    argo.start_application_sets(&scene.cluster);
    let disks = [("shop", "outer"), ("shop", "middle"), ("deep", "inner")]
        .map(|(place, name)| Disk::create(api, place, name, "Delete"));
    let nested = |name: &str| with_finalizers(application(name), &[FINALIZER]).with(argo.spec(name, "shop"));
    argo.commit("inner", &[namespace("deep"), disks[2].claim.clone()]);
    argo.commit("middle", &[nested("inner"), disks[1].claim.clone()]);
    argo.commit_folders("teams", &[("outer", &[nested("middle"), disks[0].claim.clone()])]);
    let set = api.create(&argo.set_of_folders("teams", "shop"));
    let applications = ["outer", "middle", "inner"].map(application);
    for application in &applications {
        argo.refresh(&eventually("a nested Application", || api.live(application)));
        argo.sync(application, false);
    }
    for disk in disks.iter() {
        scene.watch_over(disk);
    }
    eventually("all three to count", || {
        Some(guard::wait_until_guarded(api, &set)).filter(|said| said.contains("3 objects")).ok_or_else(String::new)
    });

    // The set goes at once, so no live mark is left for the second replica.
    argo.signal(Signal::STOP);
    if how == "marked" {
        api.patch(&set, json!({}).annotated(guard::ALLOW, "teams"));
        scene.passes("kubectl delete applicationset teams -n argocd");
    } else {
        scene.passes(
            "kubectl delete applicationset teams -n argocd --as me --as-group system:masters --as-group on-call",
        );
    }
    replicas.ask_only_the_second();
    argo.signal(Signal::CONT);
    for disk in disks.iter() {
        scene.wait_until_erased(disk);
    }
    scene.wait_until_gone(&applications.each_ref());
    replicas.assert_nothing_was_refused();
    assert_eq!(guard::records(api).len(), 1);
}
