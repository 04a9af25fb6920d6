//! Who wrote a stamp, as the real API server records it, and what the real Argo CD does with marks and hooks.

use serde_json::json;

use crate::support::{
    argo::Argo,
    cluster::Cluster,
    flux,
    objects::{With, config_map},
    reports::Reports,
};

#[test]
fn a_label_counts_by_who_wrote_that_very_key() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    flux::install_crds(api);
    let apps = flux::deploy(api, flux::kustomization("apps"), &[]);
    let owner = api.create(&config_map("default", "owner"));
    api.create_as("an-operator", &flux::stamped(config_map("default", "copied"), &apps));
    cluster.kubectl(&["annotate", "configmap/copied", "note=touched"]);
    api.create_as("an-operator", &flux::stamped(config_map("default", "inherited"), &apps).owned_by(&owner));
    flux::apply(api, &apps, &config_map("default", "owned").owned_by(&owner));
    api.create(&flux::stamped(config_map("default", "by-hand"), &apps));
    flux::apply(api, &apps, &config_map("default", "taken"));
    api.call("PATCH", "/api/v1/namespaces/default/configmaps/taken?fieldManager=kapp", &json!({"data": {"a": "b"}}));

    Reports::scanned(cluster.product().arg("scan")).assert(&[
        "Kustomization/apps Orphaned NotListed ConfigMap/default/owned",
        "Kustomization/apps Orphaned NotListed ConfigMap/default/by-hand",
        "Kustomization/apps Undetermined ForeignClaim ConfigMap/default/taken",
    ]);
}

#[test]
fn only_what_argo_cd_spares_is_called_retained_and_a_deleted_applications_hook_is_orphaned() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("garbagecollector");
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    let marked = [
        ("no-prune", "argocd.argoproj.io/sync-options", "Prune=false"),
        ("no-delete", "argocd.argoproj.io/sync-options", "Delete=false"),
        ("keep", "helm.sh/resource-policy", "keep"),
        ("extraneous", "argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
    ]
    .map(|(name, key, value)| config_map("shop", name).annotated(key, value));
    let staying = [config_map("shop", "a"), config_map("shop", "hook").annotated("argocd.argoproj.io/hook", "PreSync")];
    let shop = argo.deploy("shop", "shop", &[&marked[..], &staying].concat());
    argo.change(&shop, &staying);
    let scan = || Reports::scanned(cluster.product().arg("scan"));
    let retained = "Application/shop Retained KeepPolicy ConfigMap/shop/no-prune";
    scan().assert(&[
        retained,
        "Application/shop Orphaned AwaitingPrune ConfigMap/shop/no-delete",
        "Application/shop Orphaned AwaitingPrune ConfigMap/shop/keep",
        "Application/shop Orphaned AwaitingPrune ConfigMap/shop/extraneous",
    ]);

    argo.sync(&shop, true);
    let left: Vec<_> = marked.iter().filter(|object| api.live(object).is_ok()).map(With::name).collect();
    assert_eq!(left, ["no-prune"]);

    api.delete(&shop);
    scan().assert(&[
        retained,
        "Application/shop Orphaned ManagerGone ConfigMap/shop/a",
        "Application/shop Orphaned ManagerGone ConfigMap/shop/hook",
    ]);
}
